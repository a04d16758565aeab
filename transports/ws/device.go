package ws

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/meshbenchd/meshbench/transports"
)

// retryMs is how soon a page looks again for an endpoint that has gone.
const retryMs = 250

// description is Description in server/web/src/devices/radio.ts.
type description struct {
	Node string `json:"node"`
	// Bluetooth is nil for a node that has none.
	Bluetooth *peripheral `json:"bluetooth,omitempty"`
}

type peripheral struct {
	Name        string `json:"name"`
	Advertising bool   `json:"advertising"`
	Service     string `json:"service"`
	ToNode      string `json:"toNode"`
	FromNode    string `json:"fromNode"`
	Doorbell    string `json:"doorbell,omitempty"`
	Battery     *uint8 `json:"battery,omitempty"`
}

func (e *endpoint) description(c transports.Conditions) description {
	d := description{Node: e.device.Name}
	if gatt := e.device.GATT; gatt != nil {
		d.Bluetooth = &peripheral{
			Name: e.name, Advertising: reachable(bluetooth, c), Battery: c.Battery,
			Service: gatt.Service, ToNode: gatt.ToNode, FromNode: gatt.FromNode, Doorbell: gatt.Doorbell,
		}
	}
	return d
}

// describe sends the description, and again whenever it changes. It takes no client's place.
func (e *endpoint) describe(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	var sent []byte
	for {
		now, changed := e.watch()
		data, _ := json.Marshal(e.description(now)) // it holds nothing that could fail
		if !bytes.Equal(data, sent) {
			fmt.Fprintf(w, "retry: %d\ndata: %s\n\n", retryMs, data)
			_ = http.NewResponseController(w).Flush() // a failure ends the request's context
			sent = data
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
