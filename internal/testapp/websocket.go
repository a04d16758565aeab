package testapp

import (
	"context"
	"net"

	"github.com/coder/websocket"
)

// WebSocket connects to a ws endpoint, whose binary messages it reads and writes as one stream.
func WebSocket(addr string) (net.Conn, error) {
	socket, _, err := websocket.Dial(context.Background(), addr, nil)
	if err != nil {
		return nil, err
	}
	return websocket.NetConn(context.Background(), socket, websocket.MessageBinary), nil
}
