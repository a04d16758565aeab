// Gives a page navigator.serial and navigator.bluetooth, whose devices are the nodes that are served over ws.
import { Bluetooth } from "./bluetooth";
import { Radios } from "./radios";
import { Serial } from "./serial";

const tag = document.currentScript;
const loadedFrom = tag instanceof HTMLScriptElement && tag.src ? new URL(tag.src).origin : undefined;
const radios = new Radios(loadedFrom);

Object.defineProperties(navigator, {
  serial: { value: new Serial(radios), configurable: true, enumerable: true },
  bluetooth: { value: new Bluetooth(radios), configurable: true, enumerable: true },
});
