package transports

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Transport is one way for an app to reach a node. Each has a package, and a line in package registry.
type Transport struct {
	// Listens says that it takes a host and port to listen at, and Web that pages can reach it, by their origin.
	Listens, Web bool
	// Network says that the firmware takes its app to be a client of its own TCP port, which mDNS can announce.
	Network bool
	// Wire says that it has no connection that the firmware could end, as a serial port has none.
	Wire bool
	// Prepare checks a request, and returns what opens its endpoint. It does not block.
	Prepare func(r Request) (Opening, error)
	// CheckMTU returns an error unless a small MTU would cut the device's frames. It is nil for a byte stream.
	CheckMTU func(d Device) error
}

// Request asks for an endpoint.
type Request struct {
	*pb.ServeRequest
	Device Device
	// Previous is the address that the node last had on this transport, if any.
	Previous string
	// Dir holds what endpoints keep on disk, and Session tells this session's files there from another's.
	Dir, Session string
}

// Opening is an endpoint that is yet to be opened.
type Opening struct {
	// Open may take seconds.
	Open func(h Handler) (Endpoint, error)
	// Reuses says that the endpoint at the Previous address, if it is still open, must close first.
	Reuses bool
}

// Device is a node, as it looks to an app.
type Device struct {
	Name string
	// FileName stands for Name in a path.
	FileName string
	Protocol string
	Framing  Framing
	// GATT is nil unless the protocol's apps reach such a node over BLE.
	GATT         *GATT
	Announcement Announcement
	Conditions
}

// GATT is the service through which a protocol's apps talk to a radio. See nodes.GATT, which converts to it.
type GATT struct {
	Service, ToNode, FromNode, Doorbell string
	Greeting                            []byte
	Bonds                               bool
}

// Announcement is how a node makes itself known to apps. See nodes.Announcement, which converts to it.
type Announcement struct {
	Suffix, Service string
	Text            []string
}

// Conditions is what can change about an endpoint while it is open. A transport heeds those that it has.
type Conditions struct {
	// Refuse throws the client off and turns new ones away. The address stays taken.
	Refuse bool
	// Off says that the node is not running. A restart sets it, and clears it again.
	Off bool
	// MTU cuts frames as a BLE link with that ATT MTU would. Zero leaves only the link's own limit.
	MTU int
	// Battery is the node's level in percent, or nil if that is not known.
	Battery *uint8
}
