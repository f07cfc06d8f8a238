/** Mechanical Turk's file of batch results. Column names are as `readTable` gives them: lower case, with underscores. */
import { UserError } from '../../src/io/errors';
import { isObject } from '../../src/io/json';
import { QUESTIONS, type Question } from '../../src/metrics/human';

type Cells = Record<string, string>;

/** A crowd-form's answers as JSON: a list of objects, with each field's output under its name. */
const TASK_ANSWERS = 'answer.taskanswers';

/** Where the outputs are spread over columns instead, each radio button has one, named by its label or its value. */
const buttonsOf = ({ name, choices }: Question): { choice: string; column: string }[] =>
  choices.flat().map((choice) => ({
    choice: String(choice),
    column: `answer.${name}.${String(choice).toLowerCase().replaceAll(' ', '_')}`,
  }));

export const TURK_COLUMNS = [
  'assignmentstatus',
  'reject',
  TASK_ANSWERS,
  ...QUESTIONS.flatMap(buttonsOf).map(({ column }) => column),
];

export const TURK_ALIASES: Record<string, string[]> = {
  item: ['input.item'],
  round: ['input.round'],
  rater: ['workerid', 'worker_id'],
  ...Object.fromEntries(QUESTIONS.map(({ name }) => [name, [`answer.${name}`, `answer.${name}.label`]])),
};
// The first question's column is required, and these hold it too.
TURK_ALIASES.present.push(TASK_ANSWERS, ...buttonsOf(QUESTIONS[0]).map(({ column }) => column));

/** A requester who reviews the file offline rejects a row by giving a reason in its Reject column. */
export const isRejected = ({ assignmentstatus, reject }: Cells): boolean =>
  /^rejected$/i.test(assignmentstatus) || reject !== '';

/** A plain field gives its text, a classifier `{ label }`, and radio buttons true or false under each one's value. */
function choiceOf(output: unknown): unknown {
  if (!isObject(output)) return output;
  return (
    output.label ??
    Object.keys(output)
      .filter((value) => output[value] === true)
      .join(' and ')
  );
}

/** The row's choices by question, where they are not in a plain column each. */
export function choicesIn(cells: Cells): Record<string, unknown> {
  if (cells[TASK_ANSWERS]) {
    try {
      const outputs = Object.assign({}, ...[JSON.parse(cells[TASK_ANSWERS])].flat()) as Record<string, unknown>;
      return Object.fromEntries(QUESTIONS.map(({ name }) => [name, choiceOf(outputs[name])]));
    } catch {
      throw new UserError('its Answer.taskAnswers is not valid JSON');
    }
  }
  return Object.fromEntries(
    QUESTIONS.flatMap((question) => {
      const buttons = buttonsOf(question).filter(({ column }) => cells[column]);
      const output = Object.fromEntries(buttons.map(({ choice, column }) => [choice, /^true$/i.test(cells[column])]));
      return buttons.length > 0 ? [[question.name, choiceOf(output)]] : [];
    }),
  );
}
