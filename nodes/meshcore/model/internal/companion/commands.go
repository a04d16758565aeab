package companion

import (
	"maps"
	"slices"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// command is one that an app can give.
type command struct {
	// least is the size of the shortest frame that is taken for this command.
	least int
	run   func(*companion, *request) reply
}

const keySize = len(mc.PublicKey{})

var commands = map[mc.Command]command{
	mc.CmdDeviceQuery:       {2, (*companion).deviceQuery},
	mc.CmdAppStart:          {8, (*companion).appStart},
	mc.CmdGetDeviceTime:     {1, (*companion).getTime},
	mc.CmdSetDeviceTime:     {5, (*companion).setTime},
	mc.CmdGetBattAndStorage: {1, (*companion).getBatteryAndStorage},
	mc.CmdGetStats:          {2, (*companion).getStats},
	mc.CmdReboot:            {1, (*companion).reboot},
	mc.CmdFactoryReset:      {1, (*companion).factoryReset},
	mc.CmdExportPrivateKey:  {1, (*companion).exportKey},
	mc.CmdImportPrivateKey:  {65, (*companion).importKey},
	mc.CmdSignStart:         {1, (*companion).signStart},
	mc.CmdSignData:          {2, (*companion).signData},
	mc.CmdSignFinish:        {1, (*companion).signFinish},
	mc.CmdGetCustomVars:     {1, (*companion).getCustomVars},
	mc.CmdSetCustomVar:      {4, (*companion).setCustomVar},

	mc.CmdSetAdvertName:        {2, (*companion).setName},
	mc.CmdSetAdvertLatLon:      {9, (*companion).setPosition},
	mc.CmdSetRadioParams:       {1, (*companion).setRadio},
	mc.CmdSetRadioTXPower:      {1, (*companion).setPower},
	mc.CmdGetAllowedRepeatFreq: {1, (*companion).getRepeatFrequencies},
	mc.CmdGetTuningParams:      {1, (*companion).getTuning},
	mc.CmdSetTuningParams:      {1, (*companion).setTuning},
	mc.CmdSetOtherParams:       {1, (*companion).setOther},
	mc.CmdSetDevicePIN:         {5, (*companion).setPIN},
	mc.CmdSetPathHashMode:      {3, (*companion).setPathMode},
	mc.CmdGetAutoAddConfig:     {1, (*companion).getAutoAdd},
	mc.CmdSetAutoAddConfig:     {1, (*companion).setAutoAdd},
	mc.CmdSetFloodScopeKey:     {2, (*companion).setScope},
	mc.CmdGetDefaultFloodScope: {1, (*companion).getDefaultScope},
	mc.CmdSetDefaultFloodScope: {1, (*companion).setDefaultScope},

	mc.CmdGetContacts:      {1, (*companion).getContacts},
	mc.CmdGetContactByKey:  {1, withContact((*companion).getContact)},
	mc.CmdAddUpdateContact: {4 + keySize, (*companion).putContact},
	mc.CmdRemoveContact:    {1, withContact((*companion).removeContact)},
	mc.CmdResetPath:        {1 + keySize, withContact((*companion).resetPath)},
	mc.CmdSendSelfAdvert:   {1, (*companion).sendAdvert},
	mc.CmdShareContact:     {1, withContact((*companion).shareContact)},
	mc.CmdExportContact:    {1, (*companion).exportContact},
	mc.CmdImportContact:    {99, (*companion).importContact},
	mc.CmdGetAdvertPath:    {2 + keySize, (*companion).getAdvertPath},

	mc.CmdSendTxtMsg:        {14, (*companion).sendText},
	mc.CmdSyncNextMessage:   {1, (*companion).nextMessage},
	mc.CmdGetChannel:        {2, (*companion).getChannel},
	mc.CmdSetChannel:        {50, (*companion).setChannel},
	mc.CmdSendChannelTxtMsg: {1, (*companion).sendChannelText},
	mc.CmdSendChannelData:   {1, (*companion).sendChannelData},

	mc.CmdSendLogin:            {1 + keySize, withContact((*companion).login)},
	mc.CmdHasConnection:        {1 + keySize, (*companion).hasConnection},
	mc.CmdLogout:               {1 + keySize, (*companion).logout},
	mc.CmdSendStatusReq:        {1 + keySize, withContact((*companion).askStatus)},
	mc.CmdSendTelemetryReq:     {4, (*companion).askTelemetry},
	mc.CmdSendBinaryReq:        {2 + keySize, withContact((*companion).askBinary)},
	mc.CmdSendAnonReq:          {2 + keySize, (*companion).askAnonymously},
	mc.CmdSendPathDiscoveryReq: {2 + keySize, (*companion).discoverPath},

	mc.CmdSendTracePath:   {11, (*companion).sendTrace},
	mc.CmdSendControlData: {2, (*companion).sendControl},
	mc.CmdSendRawData:     {6, (*companion).sendRawData},
	mc.CmdSendRawPacket:   {4, (*companion).sendRawPacket},
}

// Commands returns every command that is known, for the test of what the comparison with firmware covers.
func Commands() []mc.Command { return slices.Sorted(maps.Keys(commands)) }

var unsupported = refuse(mc.ErrUnsupportedCmd)

// execute runs the frame that is in the command buffer.
func (c *companion) execute(frame []byte) reply {
	known, found := commands[mc.Command(frame[0])]
	if !found || len(frame) < known.least {
		return unsupported
	}
	return known.run(c, &request{*mc.NewReader(c.command[1:]), frame})
}

// withContact wraps a command whose next field is the key of a contact, and gives it that contact's slot.
func withContact(run func(c *companion, slot int, r *request) reply) func(*companion, *request) reply {
	return func(c *companion, r *request) reply {
		slot := c.contacts.find(r.Bytes(keySize))
		if slot < 0 {
			return refuse(mc.ErrNotFound)
		}
		return run(c, slot, r)
	}
}
