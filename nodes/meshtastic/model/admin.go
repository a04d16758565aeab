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

// administer obeys an admin message that can be read, if its sender may send it. It returns the answer, or nil.
func (n *node) administer(a *arrival) *mt.Data {
	m := wire.Payload[mt.AdminMessage](a.data, mt.Port_PORT_ADMIN)
	var verb string
	if field := wire.Which(m); field != nil {
		verb = string(field.Name())
	}
	if strings.HasSuffix(verb, "_response") {
		return wire.Verdict(a.ID, mt.Reason_REASON_NONE)
	}
	if a.fromApp && n.security().IsManaged {
		return nil
	}
	reads := strings.HasSuffix(verb, "_request")
	if reason := n.authorize(a, reads, m.SessionPasskey); reason != mt.Reason_REASON_NONE {
		a.refused = true
		return wire.Verdict(a.ID, reason)
	}
	if !reads {
		return wire.Verdict(a.ID, n.change(m))
	}
	if !a.wantsResponse() {
		return nil
	}
	answer := n.get(m)
	if answer.Verb == nil {
		return wire.Verdict(a.ID, mt.Reason_REASON_BAD_REQUEST)
	}
	if answer.GetGetUiConfigResponse() == nil {
		answer.SessionPasskey = n.freshPasskey()
	}
	return wire.Carry(mt.Port_PORT_ADMIN, answer)
}

func (n *node) freshPasskey() []byte {
	if n.now > n.passkeyAt+passkeyLife/2 {
		n.passkey, n.passkeyAt = n.randomBytes(8), n.now
	}
	return n.passkey
}

// authorize lets the node's own app do anything. Another node needs the admin channel or an admin key,
// and for a change the passkey too. The holder of an admin key becomes a favourite.
func (n *node) authorize(a *arrival, reads bool, passkey []byte) mt.Reason {
	isSenders := func(key []byte) bool { return bytes.Equal(key, n.db.key(a.From)) }
	switch security := n.security(); {
	case a.fromApp:
		return mt.Reason_REASON_NONE
	case strings.EqualFold(groupAt(n.settings.Channels, a.slot).GetSettings().GetName(), "admin"):
		if !security.AdminChannelEnabled {
			return mt.Reason_REASON_NOT_AUTHORIZED
		}
	case !a.private:
		return mt.Reason_REASON_NOT_AUTHORIZED
	case !slices.ContainsFunc(security.AdminKey, isSenders):
		return mt.Reason_REASON_ADMIN_PUBLIC_KEY_UNAUTHORIZED
	case n.device().Role != mt.Role_ROLE_CLIENT_BASE:
		n.db.edit(a.From).IsFavorite = true
	}
	if !reads && (n.now > n.passkeyAt+passkeyLife || !bytes.Equal(passkey, n.passkey)) {
		return mt.Reason_REASON_ADMIN_BAD_SESSION_KEY
	}
	return mt.Reason_REASON_NONE
}

// get returns the response to a request, which is empty if that names a channel that the node does not have.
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
		answer.Verb = &mt.AdminMessage_GetConfigResponse{GetConfigResponse: groupAt(s.Configs, verb.GetConfigRequest)}
	case *mt.AdminMessage_GetModuleConfigRequest:
		module := groupAt(s.Modules[:statusGroup+1], verb.GetModuleConfigRequest)
		answer.Verb = &mt.AdminMessage_GetModuleConfigResponse{GetModuleConfigResponse: module}
	case *mt.AdminMessage_GetDeviceMetadataRequest:
		answer.Verb = &mt.AdminMessage_GetDeviceMetadataResponse{GetDeviceMetadataResponse: n.metadata()}
	case *mt.AdminMessage_GetCannedMessageModuleMessagesRequest:
		answer.Verb = &mt.AdminMessage_GetCannedMessageModuleMessagesResponse{
			GetCannedMessageModuleMessagesResponse: s.CannedMessages,
		}
	case *mt.AdminMessage_GetRingtoneRequest:
		answer.Verb = &mt.AdminMessage_GetRingtoneResponse{GetRingtoneResponse: s.Ringtone}
	case *mt.AdminMessage_GetUiConfigRequest:
		answer.Verb = &mt.AdminMessage_GetUiConfigResponse{GetUiConfigResponse: n.ui}
	case *mt.AdminMessage_GetDeviceConnectionStatusRequest:
		answer.Verb = &mt.AdminMessage_GetDeviceConnectionStatusResponse{}
	}
	return answer
}

// groupAt returns a group of settings, or an empty one for a place past the last.
func groupAt[M any](groups []*M, place uint32) *M {
	if place < uint32(len(groups)) {
		return groups[place]
	}
	return new(M)
}
