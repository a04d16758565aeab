package sx1262

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// amplifier is the settings of SetPaConfig and SetTxParams. Only at its full size is power the output in dBm.
type amplifier struct {
	dutyCycle, size byte
	power           int8
}

// knownOutputs are the outputs of a smaller amplifier, which drivers choose to save current.
var knownOutputs = map[amplifier]rf.DBm{
	// Table 13-21.
	{2, 2, 22}: 14, {2, 3, 22}: 17,

	// As RadioLib's authors measured them. It sets these when it is asked for that output.
	{1, 1, 3}: -7, {1, 1, 6}: -5, {1, 1, 11}: -1, {1, 1, 14}: 1, {1, 1, 20}: 3, {1, 1, 22}: 4,
	{2, 1, 0}: -8, {2, 1, 11}: 0, {2, 1, 14}: 2, {3, 1, 21}: 6, {4, 1, 6}: -2,
	{1, 2, 0}: -6, {1, 2, 3}: -4, {1, 2, 17}: 7, {1, 2, 20}: 9, {1, 2, 22}: 10,
	{2, 2, -5}: -9, {2, 2, 2}: -3, {2, 2, 11}: 5, {2, 2, 21}: 11, {3, 2, 21}: 12, {4, 2, 13}: 8,
	{3, 3, 20}: 15, {1, 4, 19}: 13, {1, 4, 20}: 14,
	{2, 5, 19}: 16, {2, 5, 22}: 18, {3, 5, 22}: 19, {1, 6, 22}: 17, {3, 6, 22}: 20, {4, 6, 22}: 21,
}

// output returns the power at the antenna pin. Where it is not known, its amplitude goes with the amplifier's size.
func (a amplifier) output() rf.DBm {
	const fullSize, least, most = 7, -9, 22
	if known, ok := knownOutputs[a]; ok {
		return known
	}
	share := float64(min(max(a.size, 1), fullSize)) / fullSize
	return rf.DBm(min(max(a.power, least), most)).Plus(rf.DB(math.Round(20 * math.Log10(share))))
}
