package nodes

// Numbered is a Driver whose protocol knows a node by a number, and not by its key.
type Numbered interface {
	// ID returns the number as apps show it.
	ID() string
}
