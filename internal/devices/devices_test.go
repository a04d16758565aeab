package devices_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/internal/devices"
	"github.com/meshbenchd/meshbench/internal/testenv"
)

// exchange has meshcore.js's connection, in the global `radio`, send to Bob and hear from him.
func exchange(b bench, p page) {
	t := b.t
	t.Helper()
	p.want(`(await radio.getSelfInfo()).name`, "Alice")
	p.run(`await radio.sendChannelTextMessage(0, "from the page")`)
	_, err := b.Node("Bob").Await(t.Context(), "from the page", 10*time.Minute)
	must(t, err)
	must(t, b.Node("Bob").Post(t.Context(), "", "to the page"))
	p.await(`(await radio.syncNextMessage())?.channelMessage.text === "Bob: to the page"`)
}

func TestASerialPortOutlastsARestartAndComesBackAsANewOneAfterAnUnplug(t *testing.T) {
	t.Parallel()
	b := newBench(t, "meshcore")
	p := b.openPage()
	p.want(`failure(navigator.serial.requestPort())`, "NotFoundError")
	b.call("bench.serve", params{"node": "Alice", "kind": "ws"})
	p.want(`(await navigator.serial.getPorts()).length`, "0")
	p.want(`failure(navigator.serial.requestPort({filters: [{usbVendorId: 1}]}))`, "NotFoundError")
	p.run(`radio = await connect(WebSerialConnection); port = radio.serialPort`)
	exchange(b, p)
	p.want(`failure(port.open({baudRate: 115200}))`, "InvalidStateError")
	p.want(`failure(port.close())`, "TypeError") // its reader holds a lock

	must(t, b.Node("Alice").Restart(t.Context()))
	p.want(`(await radio.getSelfInfo()).name`, "Alice")
	p.want(`events`, "")

	b.call("bench.drop", nil)
	p.await(`events.length === 2`)
	p.want(`events.toSorted()`, "app disconnected,disconnect false")
	p.want(`[port.readable === null, (await navigator.serial.getPorts()).length]`, "true,0")
	b.call("bench.serve", params{"node": "Alice"})
	p.await(`events[2] === "connect true"`)
	p.want(`port.close().then(() => failure(port.open({baudRate: 115200})))`, "NetworkError")

	p.run(`[port] = await navigator.serial.getPorts(); await port.open({baudRate: 115200})`)
	p.run(`await port.setSignals({dataTerminalReady: true}); await port.readable.getReader().cancel()`)
	p.run(`await port.writable.getWriter().write(Uint8Array.of(0x3c, 1, 0, 5)); reader = port.readable.getReader()`)
	p.want(`(await reader.read()).value[0]`, "62")
	b.call("bench.fault", params{"kind": "unplug"})
	p.want(`failure(reader.closed)`, "NetworkError")
}

func TestABluetoothLinkIsCutByASmallMTUAndEndsAtARestartOrAnUnplug(t *testing.T) {
	t.Parallel()
	b := newBench(t, "meshcore")
	b.call("bench.serve", params{"node": "Alice", "kind": "ws"})
	b.call("bench.serve", params{"node": "Bob", "kind": "ws"})
	p := b.openPage()
	p.run(`connecting = connect(WebBleConnection)`)
	p.await(`document.querySelector("dialog[open]")`)
	p.want(`[...document.querySelectorAll("dialog button")].map((b) => b.textContent)`, "Alice,Bob,Cancel")
	p.run(`document.querySelector("dialog button").click(); radio = await connecting; device = radio.bleDevice`)
	exchange(b, p)
	p.want(`device.name`, "MSIM-Alice")
	p.want(`failure(device.gatt.getPrimaryService("battery_service"))`, "SecurityError")
	p.want(`failure(radio.rxCharacteristic.writeValue(new Uint8Array(513)))`, "InvalidModificationError")

	b.call("bench.fault", params{"kind": "mtu", "node": "Alice"})
	p.run(`radio.onFrameReceived = (frame) => events.push(frame.length); await radio.sendCommandAppStart()`)
	p.await(`events.includes(20)`)
	testenv.Eventually(t, "the cut to be counted", func() bool {
		alice, err := b.Node("Alice").State(t.Context())
		must(t, err)
		return alice.GetEndpoint().GetCutFrames() == 1
	})

	must(t, b.Node("Alice").Restart(t.Context()))
	p.await(`events.includes("app disconnected") && !device.gatt.connected`)
	p.want(`(await device.gatt.connect()).connected`, "true")
	p.want(`failure(radio.rxCharacteristic.writeValue(Uint8Array.of(5)))`, "NetworkError") // of the last connection

	b.call("bench.drop", params{"node": "Alice"})
	p.await(`!device.gatt.connected`)
	p.want(`failure(device.gatt.connect())`, "NetworkError")
	p.want(`(await navigator.bluetooth.getDevices()).map((d) => d.name)`, "MSIM-Alice")
	b.call("bench.serve", params{"node": "Alice"})
	p.await(`await failure(device.gatt.connect()) === "none"`)
}

func TestAMeshtasticDeviceRingsForFramesThatTheAppReads(t *testing.T) {
	t.Parallel()
	b := newBench(t, "meshtastic")
	addr := b.call("bench.serve", params{"node": "Alice", "kind": "ws"})["addr"].(string)
	b.call("bench.serve", params{"node": "Bob", "kind": "ws"})
	p := b.openPage()
	p.run(`meshbenchDevices = {endpoints: ["` + addr + `"]};
		const uuid = "6ba1b218-15a8-461f-9fa8-5dcae273eafd";
		const request = {filters: [{services: [uuid]}], optionalServices: ["battery_service"]};
		server = await (await navigator.bluetooth.requestDevice(request)).gatt.connect();
		[toRadio, fromRadio, fromNum] = await (await server.getPrimaryService(uuid)).getCharacteristics();
		rung = read = 0;
		fromNum.oncharacteristicvaluechanged = (event) => (rung = event.target.value.getUint32(0, true));
		await fromNum.startNotifications();
		await toRadio.writeValueWithResponse(Uint8Array.of(0x18, 7)); // want_config_id
		drain = async () => {
			for (let value; (value = await fromRadio.readValue()).byteLength; read++) {
				if (String(new Uint8Array(value.buffer)).endsWith("56,7")) return ++read; // config_complete_id
			}
		}`)
	p.await(`await drain()`)
	p.want(`read > 10 && rung >= read`, "true")

	p.run(`level = await (await server.getPrimaryService(0x180f)).getCharacteristic("battery_level");
		await level.startNotifications()`)
	b.call("bench.set_readings", params{"node": "Alice", "readings": params{"battery_mv": 3000}})
	p.await(`level.value?.getUint8(0) === 0`)
}

func TestTheDaemonListsAnEndpointOnlyToPagesThatMayUseIt(t *testing.T) {
	t.Parallel()
	const named, foreign = "https://app.example.org", "https://other.test"
	b := newBench(t, "meshcore")
	alice := b.call("bench.serve", params{"node": "Alice", "kind": "ws"})["addr"].(string)
	bob := b.call("bench.serve", params{"node": "Bob", "kind": "ws", "allow_origins": []string{named}})["addr"].(string)
	wants := map[string][]string{"http://localhost:3000": {alice, bob}, named: {bob}, foreign: {}, "": {}}
	for origin, want := range wants {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, b.http+devices.ListPath, nil)
		must(t, err)
		req.Header.Set("Origin", origin)
		reply, err := http.DefaultClient.Do(req)
		must(t, err)
		var got []string
		must(t, json.NewDecoder(reply.Body).Decode(&got))
		must(t, reply.Body.Close())
		readable := reply.Header.Get("Access-Control-Allow-Origin") != ""
		if !slices.Equal(got, want) || readable != (len(want) > 0) {
			t.Errorf("%q is told of %v, readable: %v", origin, got, readable)
		}
	}
}
