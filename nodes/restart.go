package nodes

// RestartWatcher is a Driver that sees every order to restart that its node gets. A process reboots by ending with
// status 0, so only its driver can tell that from one that has quit.
type RestartWatcher interface {
	// MayRestart reports whether the node has had such an order since it started, or can be trusted without one.
	MayRestart() bool
}
