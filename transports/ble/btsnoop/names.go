package btsnoop

import (
	"encoding/binary"
	"fmt"
)

// The codes are those of the Bluetooth Core Specification: volume 4 part E for HCI, and volume 3
// parts F and H for ATT and SMP. Only those that an LE link commonly shows have names.
var (
	commands = map[int]string{
		0x0406: "disconnect", 0x041d: "read_remote_version", 0x0c03: "reset", 0x0c13: "write_local_name",
		0x2005: "le_set_random_address", 0x2006: "le_set_advertising_parameters", 0x2008: "le_set_advertising_data",
		0x2009: "le_set_scan_response_data", 0x200a: "le_set_advertising_enable", 0x200b: "le_set_scan_parameters",
		0x200c: "le_set_scan_enable", 0x200d: "le_create_connection", 0x200e: "le_create_connection_cancel",
		0x2011: "le_add_to_accept_list", 0x2012: "le_remove_from_accept_list", 0x2013: "le_connection_update",
		0x2016: "le_read_remote_features", 0x2019: "le_enable_encryption", 0x201a: "le_long_term_key_reply",
		0x202d: "le_set_address_resolution_enable", 0x2035: "le_set_advertising_set_random_address",
		0x2036: "le_set_extended_advertising_parameters", 0x2037: "le_set_extended_advertising_data",
		0x2038: "le_set_extended_scan_response_data", 0x2039: "le_set_extended_advertising_enable",
		0x203c: "le_remove_advertising_set", 0x2041: "le_set_extended_scan_parameters",
		0x2042: "le_set_extended_scan_enable", 0x2043: "le_extended_create_connection",
	}
	events = map[int]string{
		0x05: "disconnection_complete", 0x08: "encryption_change", 0x0c: "read_remote_version_complete",
		0x0e: "command_complete", 0x0f: "command_status", 0x10: "hardware_error",
		0x13: "number_of_completed_packets", 0x30: "encryption_key_refresh_complete",
	}
	leEvents = map[int]string{
		0x01: "connection_complete", 0x02: "advertising_report", 0x03: "connection_update_complete",
		0x04: "read_remote_features_complete", 0x05: "long_term_key_request", 0x07: "data_length_change",
		0x0a: "enhanced_connection_complete", 0x0c: "phy_update_complete", 0x0d: "extended_advertising_report",
		0x12: "advertising_set_terminated", 0x14: "channel_selection_algorithm",
	}
	attOpcodes = map[int]string{
		0x01: "error_response", 0x02: "exchange_mtu_request", 0x03: "exchange_mtu_response",
		0x04: "find_information_request", 0x05: "find_information_response", 0x06: "find_by_type_value_request",
		0x07: "find_by_type_value_response", 0x08: "read_by_type_request", 0x09: "read_by_type_response",
		0x0a: "read_request", 0x0b: "read_response", 0x0c: "read_blob_request", 0x0d: "read_blob_response",
		0x10: "read_by_group_type_request", 0x11: "read_by_group_type_response", 0x12: "write_request",
		0x13: "write_response", 0x16: "prepare_write_request", 0x17: "prepare_write_response",
		0x18: "execute_write_request", 0x19: "execute_write_response", 0x1b: "notification", 0x1d: "indication",
		0x1e: "confirmation", 0x23: "multiple_notification", 0x52: "write_command",
	}
	smpCodes = map[int]string{
		0x01: "pairing_request", 0x02: "pairing_response", 0x03: "pairing_confirm", 0x04: "pairing_random",
		0x05: "pairing_failed", 0x06: "encryption_information", 0x07: "central_identification",
		0x08: "identity_information", 0x09: "identity_address_information", 0x0a: "signing_information",
		0x0b: "security_request", 0x0c: "pairing_public_key", 0x0d: "pairing_dhkey_check",
	}
)

// aclPayload is where the payload of an L2CAP packet starts: after the ACL header, its length and its channel.
const aclPayload = 8

// Name returns what the packet is, in snake case, or "malformed" if it is too short to tell.
func (p Packet) Name() string {
	const leMeta, continuing = 0x3e, 1
	d := p.Data
	switch {
	case p.Kind == "sco" || p.Kind == "iso":
		return p.Kind + "_data"
	case p.Kind == "command" && len(d) >= 3:
		return lookup("", "command_", commands, int(binary.LittleEndian.Uint16(d)))
	case p.Kind == "event" && len(d) >= 3 && d[0] == leMeta:
		return lookup("le_", "event_", leEvents, int(d[2]))
	case p.Kind == "event" && len(d) >= 2:
		return lookup("", "event_", events, int(d[0]))
	case p.Kind == "acl" && len(d) >= 4 && d[1]>>4&3 == continuing:
		return "acl_continuation"
	case p.Kind == "acl" && len(d) > aclPayload:
		switch binary.LittleEndian.Uint16(d[6:]) {
		case 4:
			return lookup("att_", "", attOpcodes, int(d[aclPayload]))
		case 6:
			return lookup("smp_", "", smpCodes, int(d[aclPayload]))
		case 1, 5:
			return "l2cap_signalling"
		}
		return "l2cap_data"
	}
	return "malformed"
}

func lookup(prefix, unknown string, names map[int]string, code int) string {
	if name, ok := names[code]; ok {
		return prefix + name
	}
	return fmt.Sprintf("%s%s%#02x", prefix, unknown, code)
}
