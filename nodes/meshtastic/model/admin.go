package model

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// admin is the state of whoever manages the node.
type admin struct {
	// editing holds back saving and restarting until the edit is committed.
	editing   bool
	passkey   []byte
	passkeyAt time.Duration
}

// A session passkey is handed out for the first half of its life.
const passkeyLife = 300 * time.Second

// administer obeys an admin message if its sender may send it, and returns the answer, or nil.
func (n *node) administer(a *arrival) *mt.Data {
	m := wire.Payload[mt.AdminMessage](a.data, mt.Port_PORT_ADMIN)
	if m == nil {
		return wire.Verdict(a.ID, mt.Reason_REASON_BAD_REQUEST)
	}
	var verb string
	if field := wire.Which(m); field != nil {
		verb = string(field.Name())
	}
	if strings.HasSuffix(verb, "_response") || a.From == n.num && n.security().IsManaged {
		return nil
	}
	reads := strings.HasSuffix(verb, "_request")
	if reason := n.authorize(a, reads, m.SessionPasskey); reason != mt.Reason_REASON_NONE {
		return wire.Verdict(a.ID, reason)
	}
	switch {
	case !reads && !n.change(m):
		return wire.Verdict(a.ID, mt.Reason_REASON_BAD_REQUEST)
	case !a.data.WantResponse:
		return nil
	case !reads:
		return wire.Verdict(a.ID, mt.Reason_REASON_NONE)
	}
	answer := n.get(m)
	if answer.Verb == nil {
		return wire.Verdict(a.ID, mt.Reason_REASON_BAD_REQUEST)
	}
	if n.now > n.passkeyAt+passkeyLife/2 {
		n.passkey, n.passkeyAt = n.randomBytes(8), n.now
	}
	answer.SessionPasskey = n.passkey
	return wire.Carry(mt.Port_PORT_ADMIN, answer)
}

// authorize lets the node's own app do anything. Another node needs an admin key or the admin channel,
// and for a change the passkey too.
func (n *node) authorize(a *arrival, reads bool, passkey []byte) mt.Reason {
	switch security := n.security(); {
	case a.From == n.num:
		return mt.Reason_REASON_NONE
	case a.key == nil && (!security.AdminChannelEnabled || !strings.EqualFold(n.channels[a.slot].Name, "admin")):
		return mt.Reason_REASON_NOT_AUTHORIZED
	case a.key != nil && !slices.ContainsFunc(security.AdminKey, func(key []byte) bool { return bytes.Equal(key, a.key) }):
		return mt.Reason_REASON_ADMIN_PUBLIC_KEY_UNAUTHORIZED
	case !reads && (n.now > n.passkeyAt+passkeyLife || !bytes.Equal(passkey, n.passkey)):
		return mt.Reason_REASON_ADMIN_BAD_SESSION_KEY
	}
	return mt.Reason_REASON_NONE
}

// get returns the response to a request, which is empty if that names something the node does not have.
func (n *node) get(request *mt.AdminMessage) *mt.AdminMessage {
	s, answer := n.settings, &mt.AdminMessage{}
	switch verb := request.Verb.(type) {
	case *mt.AdminMessage_GetOwnerRequest:
		answer.Verb = &mt.AdminMessage_GetOwnerResponse{GetOwnerResponse: s.Owner}
	case *mt.AdminMessage_GetChannelRequest:
		if slot := verb.GetChannelRequest - 1; slot < wire.MaxChannels {
			answer.Verb = &mt.AdminMessage_GetChannelResponse{GetChannelResponse: s.Channels[slot]}
		}
	case *mt.AdminMessage_GetConfigRequest:
		if group := verb.GetConfigRequest; group < uint32(len(s.Configs)) {
			answer.Verb = &mt.AdminMessage_GetConfigResponse{GetConfigResponse: s.Configs[group]}
		}
	case *mt.AdminMessage_GetModuleConfigRequest:
		if group := verb.GetModuleConfigRequest; group < uint32(len(s.Modules)) {
			answer.Verb = &mt.AdminMessage_GetModuleConfigResponse{GetModuleConfigResponse: s.Modules[group]}
		}
	case *mt.AdminMessage_GetDeviceMetadataRequest:
		answer.Verb = &mt.AdminMessage_GetDeviceMetadataResponse{GetDeviceMetadataResponse: n.metadata()}
	case *mt.AdminMessage_GetCannedMessageModuleMessagesRequest:
		answer.Verb = &mt.AdminMessage_GetCannedMessageModuleMessagesResponse{GetCannedMessageModuleMessagesResponse: s.CannedMessages}
	case *mt.AdminMessage_GetRingtoneRequest:
		answer.Verb = &mt.AdminMessage_GetRingtoneResponse{GetRingtoneResponse: s.Ringtone}
	case *mt.AdminMessage_GetUiConfigRequest:
		answer.Verb = &mt.AdminMessage_GetUiConfigResponse{GetUiConfigResponse: s.Ui}
	case *mt.AdminMessage_GetDeviceConnectionStatusRequest:
		answer.Verb = &mt.AdminMessage_GetDeviceConnectionStatusResponse{}
	}
	return answer
}
