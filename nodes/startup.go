package nodes

// Starter is a Framing that can tell how far an app has come with its start-up.
type Starter interface {
	// Progress returns what a token of the stream shows of that.
	Progress(token []byte, toNode bool) Progress
}

// Progress is what one frame shows of an app's start-up. The zero value shows nothing.
type Progress struct {
	// Step is the same for frames that do the same thing again, as polls do, and differs otherwise.
	Step string
	// Greets says that the app has begun a handshake, and Answers that the node has completed it.
	Greets, Answers bool
	// Listens says that the app takes messages from here on.
	Listens bool
}
