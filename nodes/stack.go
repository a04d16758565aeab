package nodes

// Stack is that of one of a firmware's tasks.
type Stack struct {
	Task string
	// Unused is how many bytes of it have never been written.
	Unused int
}

// Multitasker is an engine.Node whose tasks' stacks can be seen.
type Multitasker interface {
	// Stacks returns them as they are since the last Boot, also once the node has halted.
	Stacks() []Stack
}
