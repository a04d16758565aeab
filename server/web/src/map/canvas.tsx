// A scene in the page, with the buttons and keys that steer it.
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { count } from "../format";
import { theme } from "../state";
import { Button } from "../ui";
import { Scene, type Gestures } from "./scene";

interface Props {
  scene?: Scene;
  /** Gets the scene, once there is a place for it. */
  onScene: (scene: Scene) => void;
  /** Those of the first rendering are kept. */
  gestures: Gestures;
  /** The least that fitting shows across the map, in km. */
  leastKm?: number;
  nodes: number;
  escape: () => void;
  children?: ComponentChildren;
}

export function MapCanvas({ scene, onScene, gestures, leastKm, nodes, escape, children }: Props) {
  const still = useRef<HTMLCanvasElement>(null);
  const moving = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const made = new Scene(still.current!, moving.current!, gestures, leastKm);
    onScene(made);
    return () => made.destroy();
  }, []);
  useEffect(() => scene?.retheme(), [theme.value]);
  return (
    <div class="map">
      <canvas ref={still} aria-hidden="true" />
      <canvas
        ref={moving}
        tabIndex={0}
        role="application"
        aria-label={`Map of ${count(nodes, "node")}. Arrow keys pan, plus and minus zoom, 0 fits.`}
        onKeyDown={(event) => scene && steer(scene, event, escape)}
      />
      {children}
      <div class="zoom">
        <Button icon="plus" title="Zoom in" onClick={() => scene?.zoomBy(1.6)} />
        <Button icon="minus" title="Zoom out" onClick={() => scene?.zoomBy(1 / 1.6)} />
        <Button icon="fit" title="Fit every node" onClick={() => scene?.fit()} />
      </div>
    </div>
  );
}

function steer(scene: Scene, event: KeyboardEvent, escape: () => void): void {
  const action = {
    ArrowLeft: () => scene.panBy(60, 0),
    ArrowRight: () => scene.panBy(-60, 0),
    ArrowUp: () => scene.panBy(0, 60),
    ArrowDown: () => scene.panBy(0, -60),
    "+": () => scene.zoomBy(1.3),
    "=": () => scene.zoomBy(1.3),
    "-": () => scene.zoomBy(1 / 1.3),
    "0": () => scene.fit(),
    Escape: escape,
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
