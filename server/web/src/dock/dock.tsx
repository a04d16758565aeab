// The tabs under the map. Only the one on show asks the daemon for anything.
import { useState } from "preact/hooks";
import { dockTab, type Mesh } from "../mesh";
import { Button } from "../ui";
import { Assertions } from "./assertions";
import { Console } from "./console";
import { Events } from "./events";
import { Messages } from "./messages";
import { Packets } from "./packets";
import { Plots } from "./plots";
import { Protocol } from "./protocol";

const views = { Protocol, Messages, Packets, Console, Events, Plots, Assertions };
const names = Object.keys(views) as (keyof typeof views)[];

const currentTab = () => names.find((name) => name === dockTab.value) ?? "Protocol";

function onKeyDown(event: KeyboardEvent) {
  const at = names.indexOf(currentTab());
  const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  dockTab.value = names.at(next)!;
  document.getElementById(`tab-${dockTab.value}`)?.focus();
}

export function Dock({ mesh }: { mesh: Mesh }) {
  const [tall, setTall] = useState(false);
  const current = currentTab();
  const View = views[current];
  return (
    <section class={`dock ${tall ? "tall" : ""}`}>
      <header class="row">
        <div class="tabs grow" role="tablist" aria-label="What happened" onKeyDown={onKeyDown}>
          {names.map((name) => (
            <button
              key={name}
              id={`tab-${name}`}
              role="tab"
              aria-selected={name === current}
              tabIndex={name === current ? 0 : -1}
              onClick={() => (dockTab.value = name)}
            >
              {name}
            </button>
          ))}
        </div>
        <Button
          look="quiet"
          icon={tall ? "down" : "up"}
          title={tall ? "Give the map more room" : "Give this more room"}
          onClick={() => setTall(!tall)}
        />
      </header>
      <div class="view" role="tabpanel" aria-labelledby={`tab-${current}`}>
        <View mesh={mesh} />
      </div>
    </section>
  );
}
