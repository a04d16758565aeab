package roster

import "github.com/meshbenchd/meshbench/nodes"

// FlashWriter returns the node's device if writing to its flash takes time, and otherwise nil.
func (n *Node) FlashWriter() nodes.FlashWriter {
	writer, _ := n.device.(nodes.FlashWriter)
	return writer
}
