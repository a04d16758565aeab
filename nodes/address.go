package nodes

// Address is where a message goes: a node, a channel or a room. A message is meant for the nodes that
// subscribe to its address, other than its sender.
type Address struct {
	// Kind and ID are the protocol's to choose.
	Kind, ID string
	// Real is set on the air of real radios, which the simulated air does not reach.
	Real bool
}

// Address returns an address on the air that the node is on.
func (s *Spec) Address(kind string, id []byte) Address {
	return Address{Kind: kind, ID: string(id), Real: !s.SimulatedAir}
}
