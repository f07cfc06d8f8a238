import js from '@eslint/js';
import typescript from 'typescript-eslint';

/** The folders of `src/`, lowest first. Each imports only from those before it. */
const layers = 'io text corpus metrics tensor vision core pretrained stored data captioning study figures'.split(' ');

const layerRules = layers.map((layer, height) => ({
  files: [`src/${layer}/**/*.ts`],
  ignores: ['**/*.test.ts', '**/*.fixture.ts'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${[...layers.slice(height + 1), 'index', 'apps', 'tools'].join('|')})(/|$)`,
            message: `src/${layer} imports only from the folders below it.`,
          },
          ...(height < layers.indexOf('tensor')
            ? [{ regex: '^@tensorflow/', message: 'score and stats must start without TensorFlow.' }]
            : []),
          ...(layer === 'core' ? [{ regex: '^node:', message: 'The core touches no file and no process.' }] : []),
          ...(height > layers.indexOf('core')
            ? [{ regex: '^(\\.\\./)+core/', message: "Use the core's public names, from '../core'." }]
            : []),
          ...(layer === 'tensor' ? [] : [{ regex: '/tensor/kernels$', message: 'Raw kernels stay in src/tensor.' }]),
        ],
      },
    ],
  },
}));

export default typescript.config(
  { ignores: ['dist', 'report'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ['**/*.ts'],
    ignores: ['**/*.test.ts', '**/*.fixture.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  ...layerRules,
);
