// Package devices holds the script that gives a page navigator.serial and navigator.bluetooth, with served nodes as
// its devices. `npm run build` in server/web makes it from src/devices there.
package devices

import _ "embed"

// Script reads its settings from the page's global meshbenchDevices.
//
//go:embed devices.js
var Script string

// Where the daemon serves the script, and the list of ws endpoints that the script asks for.
const (
	ScriptPath = "/devices.js"
	ListPath   = "/devices.json"
)
