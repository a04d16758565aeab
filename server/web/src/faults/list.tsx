import { call } from "../api";
import { capital, figure, visible, words } from "../format";
import type { Mesh } from "../mesh";
import { Button } from "../ui";
import { settingsOf, timesOf } from "./describe";

const mostListed = 100;

/** Lists the faults that are waiting or in force. */
export function FaultList({ mesh: { id: session, faults, remaining }, now }: { mesh: Mesh; now: number }) {
  if (faults.length === 0) return null;
  return (
    <section aria-label="Faults">
      <header class="row">
        <h2 class="grow">Faults</h2>
        <Button onClick={() => call("bench.lift", { session })}>Lift all</Button>
      </header>
      <ul class="faults">
        {faults.slice(0, mostListed).map((fault) => (
          <li key={fault.id} class="row">
            <span class="grow">
              <strong>{capital(words(fault.kind))}</strong> {visible(fault.node)}
              <small>{visible([...settingsOf(fault, remaining?.[fault.id]), timesOf(fault, now)].join(" · "))}</small>
            </span>
            <Button title={`Lift ${fault.id}`} onClick={() => call("bench.lift", { session, id: fault.id })}>
              Lift
            </Button>
          </li>
        ))}
        {faults.length > mostListed && <li class="muted">and {figure(faults.length - mostListed)} more</li>}
      </ul>
    </section>
  );
}
