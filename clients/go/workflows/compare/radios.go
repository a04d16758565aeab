package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// hears reports whether two radios are on one channel, by the rule of docs/radio-model.md.
func hears(a, b *pb.Radio) bool {
	width := a.GetBandwidthKhz()
	return a.GetSpreadingFactor() == b.GetSpreadingFactor() && math.Abs(width-b.GetBandwidthKhz()) <= width/100 &&
		1000*math.Abs(a.GetFreqMhz()-b.GetFreqMhz()) <= width/4
}

// channel is the nodes whose radios match.
type channel struct {
	radio *pb.Radio
	nodes []string
}

func channelsOf(mesh []*pb.NodeState) (channels []channel) {
	for _, n := range mesh {
		if n.GetRole() == pb.Role_ROLE_EMITTER {
			continue
		}
		i := slices.IndexFunc(channels, func(c channel) bool { return hears(c.radio, n.GetRadio()) })
		if i < 0 {
			i, channels = len(channels), append(channels, channel{radio: n.GetRadio()})
		}
		channels[i].nodes = append(channels[i].nodes, n.GetName())
	}
	return channels
}

func (c channel) String() string {
	const named = 3
	who := strings.Join(c.nodes[:min(len(c.nodes), named)], ", ")
	if len(c.nodes) > named {
		who += fmt.Sprintf(" and %d more", len(c.nodes)-named)
	}
	r := c.radio
	return fmt.Sprintf("%s on %.3f MHz, %g kHz, SF%d", who, r.GetFreqMhz(), r.GetBandwidthKhz(), r.GetSpreadingFactor())
}

// split says how an arm's nodes are kept apart by their radios, or returns "" if they are not, or are just so in
// its fixture and in the other arm.
func (t *trial) split(other *trial) string {
	channels := channelsOf(t.after)
	alike := func(mesh []*pb.NodeState) bool {
		return slices.EqualFunc(channels, channelsOf(mesh), func(a, b channel) bool {
			return slices.Equal(a.nodes, b.nodes)
		})
	}
	if len(channels) < 2 || alike(t.before) && alike(other.after) {
		return ""
	}
	parts := make([]string, len(channels))
	for i, c := range channels {
		parts[i] = c.String()
	}
	return fmt.Sprintf("Arm %s splits the mesh into radios that cannot hear each other: %s. To tune every node, give "+
		"`set radio MHZ,KHZ,SF,CR` or `set lora.modem_preset NAME` with no NODE: or ROLE: before it.",
		t.label, strings.Join(parts, "; "))
}

// radioGaps returns what the radio model leaves out of the difference between the arms' radios.
func radioGaps(a, b *trial) (caveats []caveat) {
	radiosA, coding := map[string]*pb.Radio{}, false
	for _, n := range a.after {
		radiosA[n.GetName()] = n.GetRadio()
	}
	for _, n := range b.after {
		inA := radiosA[n.GetName()]
		coding = coding || inA != nil && inA.GetCodingRate() != n.GetRadio().GetCodingRate()
	}
	if coding {
		const text = "The arms differ in coding rate. " +
			"The radio model gives a higher one its airtime, but not its gain against errors."
		caveats = append(caveats, caveat{text: text, figures: lossFigures})
	}
	for _, t := range []*trial{a, b} {
		if t.changesBand() {
			text := "Arm " + t.label + " tunes to another band, but the paths keep the loss of the fixture's frequency."
			caveats = append(caveats, caveat{text: text, figures: lossFigures})
		}
	}
	if fields := fixedByLinks(a.Spec.GetDefinition(), b.Spec.GetDefinition()); len(fields) > 0 {
		text := fmt.Sprintf("The fixtures differ in %s, but their links have the same SNR whatever a fixture "+
			"gives its nodes. Use positions, or a setting such as `all: set tx 10`.", strings.Join(fields, ", "))
		caveats = append(caveats, caveat{text: text, figures: lossFigures, withholds: true})
	}
	return caveats
}

// changesBand reports whether a setting moves a node by over a tenth of its frequency, which is about 1 dB.
func (t *trial) changesBand() bool {
	for i, n := range t.after {
		if math.Abs(n.GetRadio().GetFreqMhz()/t.before[i].GetRadio().GetFreqMhz()-1) > 0.1 {
			return true
		}
	}
	return false
}

// budgetFields are those of a node that a fixture's links take the place of.
var budgetFields = []string{"tx_power_dbm", "antenna_gain_dbi", "height_m", "beam", "noise_figure_db"}

// fixedByLinks returns the terms of the link budget in which two fixtures with the same links differ.
func fixedByLinks(a, b *pb.Fixture) (names []string) {
	placed := slices.ContainsFunc(a.GetNodes(), func(n *pb.Node) bool { return n.Lat != nil })
	if placed && len(a.GetLinks()) == 0 || slices.Contains(differing(a, b), "links") {
		return nil
	}
	nodesA := map[string]*pb.Node{}
	for _, n := range a.GetNodes() {
		nodesA[n.GetName()] = n
	}
	for _, n := range b.GetNodes() {
		if inA := nodesA[n.GetName()]; inA != nil {
			names = append(names, differing(inA, n)...)
		}
	}
	return slices.DeleteFunc(slices.Clone(budgetFields), func(name string) bool { return !slices.Contains(names, name) })
}
