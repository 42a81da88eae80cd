// Keeps what is shown in step with the history.

import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { type Action, type CallName, call, type Failure, type Input, type Output } from "./api.ts";

const RETRY_MS = 2000;

export const Live = createContext({
  project: undefined as string | undefined,
  revision: "",
  /** Opens the plan for an action. */
  propose: (_title: string, _action: Action) => {},
});

export function useRevision(): { revision?: string; failure?: Failure } {
  const [state, setState] = useState<{ revision?: string; failure?: Failure }>({});
  useEffect(() => {
    let timer = 0;
    const poll = async () => {
      let pause = 0;
      try {
        const { revision } = await call("revision", {});
        setState((last) => (last.revision === revision && !last.failure ? last : { revision }));
        // The server answers when there is news, or else after a moment.
        if (!(await fetch("news")).ok) pause = RETRY_MS;
      } catch (failure) {
        setState((last) => ({ revision: last.revision, failure: failure as Failure }));
        pause = RETRY_MS;
      }
      timer = window.setTimeout(poll, document.hidden ? RETRY_MS : pause);
    };
    void poll();
    return () => clearTimeout(timer);
  }, []);
  return state;
}

export type Loaded<Value> = { value?: Value; failure?: Failure };

/**
 * The answer to a call, asked again when the history changes. The last answer stays meanwhile, and an equal one
 * changes nothing, so that a view keeps its place. While the history changes faster than it is read, calls do not pile up.
 */
export function useCall<Name extends CallName>(name: Name, input: Input<Name>): Loaded<Output<Name>> {
  const { project, revision } = useContext(Live);
  const question = JSON.stringify({ project, ...input });
  const [state, setState] = useState<Loaded<Output<Name>> & { question?: string; text?: string }>({});
  const wanted = useRef({ question, revision, running: "" }).current;
  Object.assign(wanted, { question, revision });

  useEffect(() => {
    const ask = async (asked: string): Promise<void> => {
      wanted.running = question;
      const answer: Loaded<Output<Name>> = await call(name, JSON.parse(question)).then(
        (value) => ({ value }),
        (failure) => ({ failure }),
      );
      if (wanted.question !== question) return;
      wanted.running = "";

      const text = JSON.stringify([question, answer.value, answer.failure?.message]);
      const isCutOff = answer.failure?.kind === "unreachable";
      setState((last) =>
        last.text === text || (isCutOff && last.question === question) ? last : { ...answer, question, text },
      );
      if (wanted.revision !== asked) return ask(wanted.revision);
    };
    if (wanted.running !== question) void ask(revision);
  }, [name, question, revision]);

  return state.question === question ? state : {};
}
