package applink

import "github.com/meshbenchd/meshbench/transports/link"

// connection is what faults have done to the present client's connection. It ends with that.
type connection struct {
	// halfOpen counts the faults under which the client hears nothing of the node, and cause is the last of them.
	halfOpen int
	cause    string
	// stages takes out what silences a connection that the node has lost. It is empty until then.
	stages []func()
}

func (c *connection) lost() bool { return c != nil && len(c.stages) > 0 }

// HalfOpen reports whether a fault keeps all word of the node from the present client.
func (l *Link) HalfOpen() bool { return l.conn != nil && l.conn.halfOpen > 0 }

// KeepHalfOpen has the present client not be thrown off by what the node does, until lift is called.
func (l *Link) KeepHalfOpen(fault string) (lift func()) {
	c := l.conn
	c.halfOpen++
	c.cause = fault
	return func() {
		c.halfOpen--
		l.setConditions()
	}
}

// CutSilently comes before a loss of power that the present client is not told of. Others are turned away until
// restore is called.
func (l *Link) CutSilently(fault string) (restore func()) {
	l.lose(fault)
	l.silentCuts++
	l.setConditions()
	return func() {
		l.silentCuts--
		l.setConditions()
	}
}

// lose has the node forget the connection, and tells the client nothing. As in TCP, the client learns of it by a
// reset, once something that it writes reaches the node.
func (l *Link) lose(fault string) {
	if l.conn == nil || l.conn.lost() {
		return
	}
	for _, toNode := range []bool{false, true} {
		drop := link.Func(func(c link.Chunk) {
			c.Drop(fault)
			if toNode && l.node.Running() && !l.HalfOpen() {
				l.Reset()
			}
		})
		remove := l.Pipe(toNode).Insert(fault, func(func(link.Chunk)) link.Stage { return drop })
		l.conn.stages = append(l.conn.stages, remove)
	}
}

func (l *Link) endConnection() {
	for _, remove := range l.conn.stages {
		remove()
	}
	l.conn = nil
	l.setConditions()
}
