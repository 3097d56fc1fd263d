import { useState } from "preact/hooks";
import type { QuestionItem } from "../api/types";
import { act } from "../state/sessions";
import { Button } from "../ui/Button";
import { Request } from "./Request";
import type { Question } from "./timeline";

interface Answer {
  chosen: string[];
  typed: string;
}

const BLANK: Answer = { chosen: [], typed: "" };
const values = ({ chosen, typed }: Answer) => (typed.trim() ? [...chosen, typed] : chosen);

interface FieldProps {
  item: QuestionItem;
  answer: Answer;
  onChange: (answer: Answer) => void;
}

function Field({ item, answer: { chosen, typed }, onChange }: FieldProps) {
  const { id, text, options, multiple, free_text, secret } = item;
  function toggle(label: string) {
    if (!multiple) return onChange({ chosen: [label], typed: "" });
    const others = chosen.filter((other) => other !== label);
    onChange({ chosen: chosen.includes(label) ? others : [...others, label], typed });
  }
  const prompt = options.length ? "Something else" : "Your answer";
  return (
    <fieldset>
      <legend>{text}</legend>
      {options.map(({ label, description }, index) => (
        <label class="option">
          <input
            {...(multiple ? { type: "checkbox" } : { type: "radio" })}
            name={id}
            data-key={index + 1}
            checked={chosen.includes(label)}
            onChange={() => toggle(label)}
          />
          <span>
            {label} <span class="muted">{description}</span>
          </span>
          <span class="key" aria-hidden="true">
            {index + 1}
          </span>
        </label>
      ))}
      {(free_text || !options.length) && (
        <input
          {...(secret ? { type: "password" } : { type: "text" })}
          aria-label={prompt}
          placeholder={prompt}
          autocomplete="off"
          value={typed}
          onInput={({ currentTarget }) =>
            onChange({ chosen: multiple ? chosen : [], typed: currentTarget.value })
          }
        />
      )}
    </fieldset>
  );
}

export function QuestionCard(props: { question: Question; session: string; first: boolean }) {
  const { question_id, questions, blocking } = props.question;
  const [given, setGiven] = useState<ReadonlyMap<string, Answer>>(new Map());
  const answers = questions.map(({ id }) => [id, values(given.get(id) ?? BLANK)] as const);
  const send = (entries: typeof answers) =>
    act("answer", props.session, { question_id, answers: Object.fromEntries(entries) });
  function submit(event: Event) {
    event.preventDefault();
    void send(answers);
  }
  return (
    <Request label="Question" first={props.first && blocking}>
      <h2>Question</h2>
      <form onSubmit={submit}>
        <div class="request-body">
          {questions.map((item) => (
            <Field
              item={item}
              answer={given.get(item.id) ?? BLANK}
              onChange={(answer) => setGiven(new Map(given).set(item.id, answer))}
            />
          ))}
        </div>
        <div class="actions">
          <Button class="primary" submit disabled={answers.some(([, list]) => !list.length)}>
            Answer
          </Button>
          <Button onClick={() => send([])}>Skip</Button>
        </div>
      </form>
    </Request>
  );
}
