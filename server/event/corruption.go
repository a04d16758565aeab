package event

import "fmt"

// Corruption is what a fault has made of a packet that a node was relaying. The Fault note has it as its String, and a
// trace reads it back.
type Corruption struct {
	Byte     int
	Was, Now uint64 // the packet's ids
}

const corruptionFormat = "changed byte %d of packet %016x, which went on as %016x"

func (c Corruption) String() string { return fmt.Sprintf(corruptionFormat, c.Byte, c.Was, c.Now) }

// ParseCorruption reports whether a text is the String of a Corruption, and returns that.
func ParseCorruption(text string) (c Corruption, ok bool) {
	_, err := fmt.Sscanf(text, corruptionFormat, &c.Byte, &c.Was, &c.Now)
	return c, err == nil
}
