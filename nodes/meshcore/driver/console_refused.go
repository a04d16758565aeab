package driver

// Refused implements nodes.Refuser.
func (*console) Refused(reply string) bool { return refusal(reply) }
