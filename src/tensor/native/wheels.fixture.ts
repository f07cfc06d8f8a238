/** From `unzip -Z1`: the files of each wheel's top folders, without Python's. */
export const FILES = {
  darwin: [
    'tensorflow/THIRD_PARTY_NOTICES.txt',
    'tensorflow/libtensorflow_cc.2.dylib',
    'tensorflow/libtensorflow_framework.2.dylib',
  ],
  linux: [
    'tensorflow.libs/libomp-6196b3b5.so.5',
    'tensorflow/THIRD_PARTY_NOTICES.txt',
    'tensorflow/libtensorflow_framework.so.2',
    'tensorflow/libtensorflow_cc.so.2',
  ],
};

/** From the compiler's -MD: the headers that the binding reads. Both wheels have them all. */
export const HEADERS = [
  'tensorflow/include/tensorflow/c/c_api.h',
  'tensorflow/include/tensorflow/c/c_api_macros.h',
  'tensorflow/include/tensorflow/c/eager/c_api.h',
  'tensorflow/include/tensorflow/c/tf_attrtype.h',
  'tensorflow/include/tensorflow/c/tf_buffer.h',
  'tensorflow/include/tensorflow/c/tf_datatype.h',
  'tensorflow/include/tensorflow/c/tf_status.h',
  'tensorflow/include/tensorflow/c/tf_tensor.h',
  'tensorflow/include/tensorflow/c/tf_tstring.h',
  'tensorflow/include/tensorflow/core/platform/ctstring.h',
  'tensorflow/include/tensorflow/core/platform/ctstring_internal.h',
  'tensorflow/include/tsl/platform/ctstring.h',
  'tensorflow/include/tsl/platform/ctstring_internal.h',
  'tensorflow/include/xla/tsl/c/tsl_status.h',
];
