package record

import (
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
)

// hasReasons reports whether the recording has causes, reasons, settings and the fates of frames.
func (v *view) hasReasons() bool { return v.format > formatWithoutChecksums }

// cause says for people what lies behind a lost reception of a packet from sender, or "" if the outcome says it all.
func (v *view) cause(sender int32, got reception, causes []engine.Cause) string {
	if got.outcome() == engine.PoweredOff && len(causes) == 0 && v.hasReasons() {
		causes = []engine.Cause{{Kind: engine.ReceiverOff}}
	}
	var parts, weakeners []string
	for _, c := range causes {
		switch c.Kind {
		case engine.ReceiverOff:
			parts = append(parts, "it was switched off"+byFault(c.Fault))
		case engine.SenderOff:
			parts = append(parts, v.name(sender)+" was switched off"+byFault(c.Fault)+" while it was sending")
		case engine.StartedOver:
			parts = append(parts, v.name(sender)+" broke off to send another packet")
		case engine.Retuned:
			parts = append(parts, "it changed its radio settings while the packet was arriving")
		case engine.NotListening:
			parts = append(parts, "its radio was not listening: it was in standby, asleep or checking the channel")
		case engine.Dropped:
			parts = append(parts, "the fault "+c.Fault+" dropped it")
		case engine.Noise:
			parts = append(parts, "drowned by the noise of "+v.name(c.Emitter))
		case engine.Faded:
			parts = append(parts, "it faded on a link that is in range")
		case engine.Marginal:
			parts = append(parts, "the link is at the edge of its range, and loses packets by chance")
		case engine.BitErrors:
			parts = append(parts, "it arrived damaged, and failed its CRC")
		case engine.Weakened:
			weakeners = append(weakeners, c.Fault)
		}
	}
	if len(weakeners) > 0 {
		faults, verb := "the fault ", " weakened the link"
		if len(weakeners) > 1 {
			faults = "the faults "
		}
		if got.snr() < deadSNR {
			verb = " cut the link"
		}
		parts = append(parts, faults+list(weakeners)+verb)
	}
	return strings.Join(parts, "; ")
}

// byChance reports whether a cause is one of the air's own, and not a fault.
func byChance(c engine.Cause) bool {
	return c.Kind == engine.Faded || c.Kind == engine.Marginal || c.Kind == engine.BitErrors
}

// onlyByChance reports whether noise alone lost a copy on a link that may carry the next.
func onlyByChance(causes []engine.Cause) bool {
	return len(causes) > 0 && !slices.ContainsFunc(causes, func(c engine.Cause) bool { return !byChance(c) })
}

// deadSNR is so far below any floor that the figure means nothing to a reader, in dB.
const deadSNR = -100

func byFault(id string) string {
	if id == "" {
		return ""
	}
	return " by the fault " + id
}
