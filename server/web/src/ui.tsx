// The small parts that every view is made of.
import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { OfflineError } from "./api";
import { count, visible } from "./format";
import { act, era, notify } from "./state";

const icons = {
  play: "M5 3.5v9l7.5-4.5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  copy: "M6 6h7v7H6zM3 10V3h7",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11M8 5h4.5M8 8h5.5M8 11h4.5",
};

interface Children {
  children?: ComponentChildren;
}

interface ButtonProps extends Children {
  /** If it returns a promise, the button is busy meanwhile, and a failure is shown. */
  onClick: () => unknown;
  look?: "primary" | "danger" | "quiet";
  icon?: keyof typeof icons;
  /** Its tooltip, and its name if it has no text. */
  title?: string;
  disabled?: boolean;
  /** For one of some Segments: it stands for the present state. */
  pressed?: boolean;
}

export function Button({ onClick, look, icon, title, disabled, pressed, children }: ButtonProps) {
  const [busy, setBusy] = useState(false);
  const click = () => {
    const work = busy ? undefined : onClick();
    if (!(work instanceof Promise)) return;
    setBusy(true);
    void act(() => work).then(() => setBusy(false));
  };
  return (
    <button
      type="button"
      class={`${look ?? ""} ${children ? "" : "square"}`}
      title={title}
      aria-label={children ? undefined : title}
      aria-busy={busy}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={click}
    >
      {icon && (
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d={icons[icon]} />
        </svg>
      )}
      {children}
    </button>
  );
}

/** A button for each state of one thing. Unlike with a toggle, a second click does not undo the first. */
export function Segments({ label, children }: Children & { label: string }) {
  return (
    <span class="segments" role="group" aria-label={label}>
      {children}
    </span>
  );
}

export function CopyButton({ text, what }: { text: string; what: string }) {
  const copy = async () => {
    if (!navigator.clipboard)
      throw new Error(
        "The browser lets a page copy only on localhost or over HTTPS; select the text and copy it yourself.",
      );
    await navigator.clipboard.writeText(text);
    notify(`Copied ${what}.`);
  };
  return <Button look="quiet" icon="copy" title={`Copy ${what}`} onClick={copy} />;
}

/** A form that hands over its fields by name, and shows why if that fails, until it is edited or the `era` ends. */
export function Form(
  props: Children & {
    class?: string;
    submit: (values: Record<string, string>, form: HTMLFormElement) => Promise<unknown>;
  },
) {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<{ error: Error; era: number }>();
  const fail = (error: Error) => setFailure({ error, era: era.value });
  const forget = () => setFailure(undefined);
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (busy) return;
    const form = event.currentTarget as HTMLFormElement;
    const values: Record<string, string> = {};
    new FormData(form).forEach((value, name) => typeof value === "string" && (values[name] = value));
    setBusy(true);
    void act(() => props.submit(values, form).catch(fail)).then(() => setBusy(false));
  };
  return (
    <form
      class={props.class}
      aria-busy={busy}
      autocomplete="off"
      onSubmit={onSubmit}
      onInput={forget}
      onChange={forget}
    >
      {props.children}
      {failure?.era === era.value && <Problem error={failure.error} />}
    </form>
  );
}

export function Field({ label, hint, children }: Children & { label: string; hint?: string }) {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && (
        <small>
          <Prose text={hint} />
        </small>
      )}
    </label>
  );
}

/** Text in which `backticks` mark code, as in the API's comments and errors. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? <code>{part}</code> : part))}</>;
}

export function Problem({ error }: { error?: Error }) {
  return error ? (
    <p class="problem" role="alert">
      <Prose text={error.message} />
    </p>
  ) : null;
}

/** The failure of a poll, unless the daemon is away, which a banner says already. */
export function PollProblem({ error }: { error?: Error }) {
  return <Problem error={error instanceof OfflineError ? undefined : error} />;
}

/** Folds away those that are not empty. */
export function Warnings({ list }: { list: string[] }) {
  const warnings = list.filter(Boolean);
  return warnings.length ? (
    <details class="warnings">
      <summary>{count(warnings.length, "warning")}</summary>
      {warnings.map((text) => (
        <p>
          <Prose text={text} />
        </p>
      ))}
    </details>
  ) : null;
}

export function Empty({ title, children }: Children & { title: string }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export function Badge({ tone = "plain", title, children }: Children & { tone?: Tone; title?: string }) {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

/** Names with their values. Those without a value are left out. */
export function Facts({ facts }: { facts: [string, string | number | false | undefined][] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) =>
        value || value === 0 ? (
          <>
            <dt>{name}</dt>
            <dd>{visible(String(value))}</dd>
          </>
        ) : null,
      )}
    </dl>
  );
}

export function PanelHead({
  title,
  id,
  close,
  children,
}: Children & { title: string; id?: string; close: () => void }) {
  return (
    <header class="panel-head">
      <h2 id={id}>{visible(title)}</h2>
      {children}
      <Button look="quiet" icon="close" title="Close" onClick={close} />
    </header>
  );
}

/** A modal dialog. Its body gets the function that closes it, which also gives the focus back. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: (close: () => void) => ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const close = () => dialog.current?.close();
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("form :is(select, button)")?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <PanelHead title={title} id={id} close={close} />
      {children(close)}
    </dialog>
  );
}

/** A button that asks before it does what cannot be undone. Its children say what will be lost. */
export function ConfirmButton({
  label,
  question,
  action,
  children,
}: Children & { label: string; question: string; action: () => Promise<unknown> }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button onClick={() => setAsking(true)}>{label}</Button>
      {asking && (
        <Dialog title={question} onClose={() => setAsking(false)}>
          {(close) => (
            <Form class="stack" submit={() => action().then(close)}>
              <p>{children}</p>
              <div class="row end">
                <Button onClick={close}>Cancel</Button>
                <button class="danger">{label}</button>
              </div>
            </Form>
          )}
        </Dialog>
      )}
    </>
  );
}

interface ProgressProps {
  text: string;
  done?: number;
  total?: number;
  cancel?: () => void;
}

export function Progress({ text, done, total, cancel }: ProgressProps) {
  return (
    <div class="row">
      <div class="progress grow" role="status">
        {total ? <progress key="known" value={done} max={total} /> : <progress />}
        <span>{text}</span>
      </div>
      {cancel && <Button onClick={cancel}>Cancel</Button>}
    </div>
  );
}

/** A tree as the recorder draws it in text. A long line wraps beside its branches. */
export function Tree({ text }: { text: string }) {
  const lines = [...text.trimEnd().matchAll(/^([│├└─ ]*)(.*)$/gm)];
  return (
    <div class="tree">
      {lines.map(([, branches, rest]) => (
        <div>
          <span aria-hidden="true">{branches}</span>
          {rest}
        </div>
      ))}
    </div>
  );
}

export function Options({ names }: { names: string[] }) {
  return (
    <>
      {names.map((name) => (
        <option key={name} value={name}>
          {visible(name)}
        </option>
      ))}
    </>
  );
}
