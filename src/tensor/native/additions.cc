// Compiled into TensorFlow.js's binding, whose sources are told to call `wrapped_…` in place of these functions.
#undef TFE_NewContext
#undef TFE_Execute
#undef TF_LoadSessionFromSavedModel
#undef TF_SessionRun
#undef napi_define_properties

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>
#include <cstring>
#include <memory>
#include <set>
#include <sstream>
#include <unordered_map>
#include <vector>
#include "tensorflow/c/eager/c_api.h"
#define private public  // Our two functions need the binding's tables of tensors and sessions.
#include "binding/tfjs_backend.h"

#ifdef __GLIBC__
#include <malloc.h>
// By default glibc gives each large freed tensor back to the system, and the next one pays for its pages again.
static const int tuned = mallopt(M_MMAP_THRESHOLD, 1 << 30) + mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif

// oneDNN's matrix product points the stack at a buffer on the heap, so a signal handled meanwhile (an interrupt, a
// resized terminal) overwrites what lies below that buffer. This leaves signals to Node's other threads, and the
// threads that TensorFlow starts meanwhile inherit it.
struct NoSignals {
  sigset_t all, before;
  NoSignals() { sigfillset(&all), pthread_sigmask(SIG_BLOCK, &all, &before); }
  ~NoSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
};

// A graph's loading and first run log pages through Abseil, whose level no setting reaches. A fault still comes back
// as the call's status.
struct NoLog {
  const int errors = dup(2), nowhere = open("/dev/null", O_WRONLY);
  NoLog() { dup2(nowhere, 2); }
  ~NoLog() { dup2(errors, 2), close(errors), close(nowhere); }
};
static std::set<TF_Session*> notYetRun;

extern "C" TFE_Context* wrapped_TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  NoSignals held;
  return TFE_NewContext(options, status);
}

extern "C" void wrapped_TFE_Execute(TFE_Op* op, TFE_TensorHandle** outputs, int* count, TF_Status* status) {
  NoSignals held;
  TFE_Execute(op, outputs, count, status);
}

extern "C" TF_Session* wrapped_TF_LoadSessionFromSavedModel(TF_SessionOptions* a, const TF_Buffer* b,
    const char* c, const char* const* d, int e, TF_Graph* f, TF_Buffer* g, TF_Status* h) {
  NoSignals held;
  NoLog quiet;
  return *notYetRun.insert(TF_LoadSessionFromSavedModel(a, b, c, d, e, f, g, h)).first;
}

extern "C" void wrapped_TF_SessionRun(TF_Session* session, const TF_Buffer* a, const TF_Output* b, TF_Tensor* const* c,
    int d, const TF_Output* e, TF_Tensor** f, int g, const TF_Operation* const* h, int i, TF_Buffer* j, TF_Status* k) {
  NoSignals held;
  const std::unique_ptr<NoLog> quiet(notYetRun.erase(session) ? new NoLog : nullptr);
  TF_SessionRun(session, a, b, c, d, e, f, g, h, i, j, k);
}

struct Run {
  tfnodejs::TFJSBackend* backend;
  TF_Session* session;
  std::vector<TF_Output> inputs, outputs;
  std::vector<TF_Tensor*> fed, results;
  TF_Status* status = TF_NewStatus();
  napi_async_work work;
  napi_deferred deferred;
};

// "n1:0,n2:1" → those outputs of the graph's nodes.
static std::vector<TF_Output> named(napi_env env, napi_value list, TF_Graph* graph) {
  size_t length;
  napi_get_value_string_utf8(env, list, nullptr, 0, &length);
  std::string text(length, 0);
  napi_get_value_string_utf8(env, list, text.data(), length + 1, nullptr);
  std::istringstream names(text);
  std::vector<TF_Output> found;
  for (std::string node, place; std::getline(names, node, ':') && std::getline(names, place, ',');)
    found.push_back({TF_GraphOperationByName(graph, node.c_str()), std::stoi(place)});
  return found;
}

static void execute(napi_env, void* data) {
  Run& run = *static_cast<Run*>(data);
  NoSignals held;
  TF_SessionRun(run.session, nullptr, run.inputs.data(), run.fed.data(), run.fed.size(), run.outputs.data(),
                run.results.data(), run.results.size(), nullptr, 0, nullptr, run.status);
}

static void finish(napi_env env, napi_status, void* data) {
  const std::unique_ptr<Run> run(static_cast<Run*>(data));
  napi_value result;
  if (TF_GetCode(run->status) == TF_OK) {
    napi_create_array(env, &result);
    for (size_t place = 0; place < run->results.size(); place++) {
      TFE_TensorHandle* handle = TFE_NewTensorHandle(run->results[place], run->status);
      napi_set_element(env, result, place, run->backend->GenerateOutputTensorInfo(env, handle));
    }
    napi_resolve_deferred(env, run->deferred, result);
  } else {
    napi_create_string_utf8(env, TF_Message(run->status), NAPI_AUTO_LENGTH, &result);
    napi_create_error(env, nullptr, result, &result);
    napi_reject_deferred(env, run->deferred, result);
  }
  for (const auto& tensors : {run->fed, run->results})
    for (TF_Tensor* tensor : tensors) TF_DeleteTensor(tensor);
  TF_DeleteStatus(run->status);
  napi_delete_async_work(env, run->work);
}

// The binding's runSavedModel, on one of Node's worker threads. It holds its inputs, and gives a promise.
static napi_value startSavedModel(napi_env env, napi_callback_info call) {
  size_t count = 4;
  napi_value args[4], value;
  napi_get_cb_info(env, call, &count, args, nullptr, nullptr);
  std::unique_ptr<Run> run(new Run);
  napi_get_instance_data(env, reinterpret_cast<void**>(&run->backend));
  int32_t id;
  napi_get_value_int32(env, args[0], &id);
  const auto [session, graph] = run->backend->tf_savedmodel_map_.at(id);
  run->session = session;
  run->inputs = named(env, args[2], graph);
  run->outputs = named(env, args[3], graph);
  run->results.resize(run->outputs.size());
  const auto& tensors = run->backend->tfe_handle_map_;
  for (size_t place = 0; place < run->inputs.size(); place++) {
    napi_get_element(env, args[1], place, &value);
    napi_get_value_int32(env, value, &id);
    if (!tensors.count(id)) return napi_throw_error(env, nullptr, "A graph was given a disposed tensor."), nullptr;
    run->fed.push_back(TFE_TensorHandleResolve(tensors.at(id), run->status));
  }
  napi_create_async_work(env, nullptr, args[3], execute, finish, run.get(), &run->work);
  napi_create_promise(env, &run->deferred, &value);
  napi_queue_async_work(env, run.release()->work);
  return value;
}

// Copies a tensor's values into a Float32Array, as far as that has room.
static napi_value readTensor(napi_env env, napi_callback_info call) {
  size_t count = 2, length;
  napi_value args[2];
  napi_get_cb_info(env, call, &count, args, nullptr, nullptr);
  tfnodejs::TFJSBackend* backend;
  napi_get_instance_data(env, reinterpret_cast<void**>(&backend));
  int32_t id;
  void* values;
  napi_get_value_int32(env, args[0], &id);
  napi_get_typedarray_info(env, args[1], nullptr, &length, &values, nullptr, nullptr);
  TF_Status* status = TF_NewStatus();
  TF_Tensor* tensor = TFE_TensorHandleResolve(backend->tfe_handle_map_.at(id), status);
  if (tensor) memcpy(values, TF_TensorData(tensor), std::min(4 * length, TF_TensorByteSize(tensor)));
  else napi_throw_error(env, nullptr, TF_Message(status));
  TF_DeleteTensor(tensor), TF_DeleteStatus(status);
  return nullptr;
}

extern "C" napi_status wrapped_napi_define_properties(napi_env env, napi_value exports, size_t count,
                                                      const napi_property_descriptor* properties) {
  const napi_property_descriptor ours[] = {{"startSavedModel", nullptr, startSavedModel}, {"readTensor", nullptr, readTensor}};
  napi_define_properties(env, exports, 2, ours);
  return napi_define_properties(env, exports, count, properties);
}
