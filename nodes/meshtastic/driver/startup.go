package driver

import "github.com/meshbenchd/meshbench/nodes"

var _ nodes.Starter = framing{}

// Progress takes each kind of frame from the app as one step. The node sends it packets once it has its config.
func (f framing) Progress(token []byte, toNode bool) nodes.Progress {
	switch name := f.Name(token, toNode); {
	case toNode:
		return nodes.Progress{Step: name, Greets: name == "want_config_id"}
	case name == "config_complete_id":
		return nodes.Progress{Step: name, Answers: true, Listens: true}
	}
	return nodes.Progress{}
}
