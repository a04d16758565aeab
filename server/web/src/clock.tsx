import { useEffect } from "preact/hooks";
import { call } from "./api";
import type { Session } from "./api.gen";
import { seconds, span, stopwatch } from "./format";
import { useKept } from "./kept";
import { act } from "./state";
import { Badge, Button, Segments } from "./ui";

const speeds = [0.25, 1, 2, 5, 10, 60];
const steps = ["1s", "10s", "1m"];
const flatOut = "fast";

/** The simulated time, and what moves it. A pace is a speed, or `flatOut`. */
export function Clock({ session: { id: session, now, lag, pacing } }: { session: Session }) {
  const paused = pacing?.clock === "paused";
  const speed = pacing?.speed || 1;
  const present = pacing?.clock === "fast" ? flatOut : String(speed);
  // A paused clock does not tell how it last ran.
  const [last, setLast] = useKept(`${session} pace`, present);
  useEffect(() => void (paused || setLast(present)), [paused, present]);
  const pace = paused ? last : present;

  const run = (pace: string) =>
    call("bench.pace", pace === flatOut ? { session, clock: "fast" } : { session, clock: "paced", speed: +pace });
  const pause = () => call("bench.pace", { session, clock: "paused", speed });
  const choose = (pace: string) => {
    setLast(pace);
    if (!paused) void act(() => run(pace));
  };
  return (
    <div class="row clock" role="group" aria-label="Clock">
      {seconds(lag) >= 1 && (
        <Badge tone="bad" title="The machine cannot run this mesh at this speed.">
          {span(seconds(lag))} behind
        </Badge>
      )}
      <time title="Simulated time">{stopwatch(seconds(now))}</time>
      <Segments label="Run or pause">
        <Button icon="play" title="Run the clock" pressed={!paused} onClick={() => run(pace)} />
        <Button icon="pause" title="Pause the clock" pressed={paused} onClick={pause} />
      </Segments>
      <Speed pace={pace} choose={choose} />
      <Segments label="Step">
        {steps.map((duration) => (
          <Button
            key={duration}
            title={`Advance the paused clock by ${duration}`}
            disabled={!paused}
            onClick={() => call("bench.advance", { session, duration })}
          >
            +{duration}
          </Button>
        ))}
      </Segments>
    </div>
  );
}

function Speed({ pace, choose }: { pace: string; choose: (pace: string) => void }) {
  const offered = [...new Set([...speeds, Number(pace) || 1])].sort((a, b) => a - b);
  return (
    <select aria-label="Speed" value={pace} onChange={(e) => choose(e.currentTarget.value)}>
      {offered.map((speed) => (
        <option key={speed} value={speed}>
          {speed === 1 ? "Real time" : `${speed}×`}
        </option>
      ))}
      <option value={flatOut}>Flat out</option>
    </select>
  );
}
