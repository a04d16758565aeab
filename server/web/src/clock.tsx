import { call } from "./api";
import type { Session } from "./api.gen";
import { seconds, span, stopwatch } from "./format";
import { act } from "./state";
import { Badge, Button } from "./ui";

const speeds = [0.25, 1, 2, 5, 10, 60];
const steps = ["1s", "10s", "1m"];

/** The simulated time, and what moves it. */
export function Clock({ session: { id: session, now, lag, pacing } }: { session: Session }) {
  const paused = pacing?.clock === "paused";
  const speed = pacing?.speed || 1;
  const toggle = () => call("bench.pace", { session, clock: paused ? "paced" : "paused", speed });
  const choose = (choice: string) => call("bench.pace", choice === "fast" ? { session, clock: "fast" } : { session, clock: "paced", speed: Number(choice) });
  return (
    <div class="row clock" role="group" aria-label="Clock">
      {seconds(lag) >= 1 && (
        <Badge tone="bad" title="The machine cannot run this mesh at this speed.">
          {span(seconds(lag))} behind
        </Badge>
      )}
      <time title="Simulated time">{stopwatch(seconds(now))}</time>
      <Button look={paused ? "primary" : undefined} icon={paused ? "play" : "pause"} title={paused ? "Run the clock" : "Pause the clock"} onClick={toggle} />
      {paused ? (
        steps.map((duration) => (
          <Button key={duration} title={`Advance by ${duration}`} onClick={() => call("bench.advance", { session, duration })}>
            +{duration}
          </Button>
        ))
      ) : (
        <select aria-label="Speed" value={pacing?.clock === "fast" ? "fast" : String(speed)} onChange={({ currentTarget: { value } }) => act(() => choose(value))}>
          {[...new Set([...speeds, speed])]
            .sort((a, b) => a - b)
            .map((s) => (
              <option key={s} value={s}>
                {s === 1 ? "Real time" : `${s}×`}
              </option>
            ))}
          <option value="fast">Flat out</option>
        </select>
      )}
    </div>
  );
}
