// Draws packets as they cross the map.
import type { Packet } from "../api.gen";
import { along, circle, cross, line, stroke, type Palette, type Picture } from "./paint";

const lastsMs = 900;
/** A busy mesh shows a sample, so that a frame costs the same at any size. */
const mostPulses = 80;
const mostReceptions = 10;

const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Pulses {
  private pulses: { packet: Packet; start: number }[] = [];

  /** Plays packets one after another over that time. */
  add(packets: Packet[], overMs: number): void {
    const now = performance.now();
    for (const [i, packet] of packets.entries()) {
      const receptions = packet.receptions.filter((r) => r.outcome !== "too_weak").sort((a, b) => b.snr_db - a.snr_db);
      this.pulses.push({
        packet: { ...packet, receptions: receptions.slice(0, mostReceptions) },
        start: now + (i * overMs) / packets.length,
      });
    }
    this.pulses = this.pulses.slice(-mostPulses);
  }

  /** Draws a frame, and says whether another is needed. */
  paint(pen: CanvasRenderingContext2D, picture: Picture, palette: Palette): boolean {
    const now = performance.now();
    pen.clearRect(0, 0, picture.width, picture.height);
    this.pulses = this.pulses.filter(({ start }) => now < start + lastsMs);
    for (const { packet, start } of this.pulses) {
      if (now >= start) paintPulse(pen, picture, palette, packet, calm.matches ? 0.6 : (now - start) / lastsMs);
    }
    return this.pulses.length > 0;
  }
}

function paintPulse(
  pen: CanvasRenderingContext2D,
  { spots, place, radius }: Picture,
  palette: Palette,
  packet: Packet,
  age: number,
): void {
  const sender = spots.get(packet.node);
  if (!sender) return;
  const from = place(sender);
  const reach = Math.min(age / 0.6, 1);
  pen.globalAlpha = 1 - age * age;
  stroke(pen, palette.accent, 1.5, () => circle(pen, from, radius * (1.3 + 2.5 * age)));
  for (const { node, outcome } of packet.receptions) {
    const receiver = spots.get(node);
    if (!receiver) continue;
    const to = place(receiver);
    if (outcome === "received")
      stroke(pen, palette.accent, 1, () => line(pen, along(from, to, reach * 0.5), along(from, to, reach)));
    else if (reach === 1) stroke(pen, palette.bad, 1.5, () => cross(pen, to, radius));
  }
}
