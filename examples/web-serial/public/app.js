// A chat on a MeshCore companion's first channel, over Web Serial. It knows nothing of meshbench.
const command = { appStart: 1, sendOnChannel: 3, nextMessage: 10 };
const reply = { selfInfo: 5, directMessage: 7, channelMessage: 8, messageWaiting: 0x83 };
const [toRadio, fromRadio] = [0x3c, 0x3e];

const [status, log, form, fieldset] = ["[role=status]", "[role=log]", "form", "fieldset"].map((selector) =>
  document.querySelector(selector),
);
const text = new TextEncoder();
const decode = (bytes) => new TextDecoder().decode(Uint8Array.from(bytes));
let writer;

/** A frame has a mark and its length in front. */
function write(...frame) {
  return writer.write(Uint8Array.of(toRadio, frame.length & 0xff, frame.length >> 8, ...frame));
}

async function* frames(reader) {
  const bytes = [];
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    bytes.push(...piece.value);
    while (bytes.length >= 3) {
      const end = 3 + bytes[1] + (bytes[2] << 8);
      if (bytes[0] !== fromRadio) bytes.shift();
      else if (bytes.length >= end) yield bytes.splice(0, end).slice(3);
      else break;
    }
  }
}

function show(line) {
  log.appendChild(document.createElement("p")).textContent = line;
}

async function handle(frame) {
  switch (frame[0]) {
    case reply.selfInfo:
      status.textContent = `Connected to ${decode(frame.slice(58))}`;
      fieldset.disabled = false;
      return write(command.nextMessage);
    case reply.channelMessage:
      show(decode(frame.slice(8)));
      return write(command.nextMessage);
    case reply.directMessage:
    case reply.messageWaiting:
      return write(command.nextMessage);
  }
}

document.querySelector("#connect").onclick = async () => {
  const port = await navigator.serial.requestPort();
  await port.open({ baudRate: 115200 });
  const reader = port.readable.getReader();
  writer = port.writable.getWriter();
  try {
    await write(command.appStart, ...new Uint8Array(7), ...text.encode("chat"));
    for await (const frame of frames(reader)) await handle(frame);
  } catch (error) {
    console.warn(error); // as when the cable is pulled
  }
  status.textContent = "Not connected";
  fieldset.disabled = true;
  reader.releaseLock();
  writer.releaseLock();
  await port.close();
};

form.onsubmit = async (event) => {
  event.preventDefault();
  const message = form.message.value;
  const now = new Uint8Array(Uint32Array.of(Date.now() / 1000).buffer);
  await write(command.sendOnChannel, 0, 0, ...now, ...text.encode(message));
  show(`You: ${message}`);
  form.reset();
};
