package wire

import "fmt"

// Command is the first byte of a frame from the app. Names follow the companion protocol's own.
type Command byte

// Code is the first byte of a frame from the node: a response, or from 0x80 a push.
type Code byte

// ErrCode is the second byte of a RespErr frame.
type ErrCode byte

func (c Command) String() string { return nameOf(&commandNames, byte(c)) }
func (c Code) String() string    { return nameOf(&codeNames, byte(c)) }
func (c ErrCode) String() string { return nameOf(&errNames, byte(c)) }

// Push reports whether the node sends such frames unasked.
func (c Code) Push() bool { return c >= 0x80 }

// Frame returns a payload: the command and then the parts.
func (c Command) Frame(parts ...[]byte) []byte { return join(byte(c), parts) }

// Frame returns a payload: the code and then the parts.
func (c Code) Frame(parts ...[]byte) []byte { return join(byte(c), parts) }

func join(first byte, parts [][]byte) []byte {
	b := append(make([]byte, 0, 64), first)
	for _, part := range parts {
		b = append(b, part...)
	}
	return b
}

func nameOf(names *[256]string, code byte) string {
	if names[code] == "" {
		return fmt.Sprintf("unknown_%d", code)
	}
	return names[code]
}

// The commands.
const (
	CmdAppStart             Command = 1
	CmdSendTxtMsg           Command = 2
	CmdSendChannelTxtMsg    Command = 3
	CmdGetContacts          Command = 4
	CmdGetDeviceTime        Command = 5
	CmdSetDeviceTime        Command = 6
	CmdSendSelfAdvert       Command = 7
	CmdSetAdvertName        Command = 8
	CmdAddUpdateContact     Command = 9
	CmdSyncNextMessage      Command = 10
	CmdSetRadioParams       Command = 11
	CmdSetRadioTXPower      Command = 12
	CmdResetPath            Command = 13
	CmdSetAdvertLatLon      Command = 14
	CmdRemoveContact        Command = 15
	CmdShareContact         Command = 16
	CmdExportContact        Command = 17
	CmdImportContact        Command = 18
	CmdReboot               Command = 19
	CmdGetBattAndStorage    Command = 20
	CmdSetTuningParams      Command = 21
	CmdDeviceQuery          Command = 22
	CmdExportPrivateKey     Command = 23
	CmdImportPrivateKey     Command = 24
	CmdSendRawData          Command = 25
	CmdSendLogin            Command = 26
	CmdSendStatusReq        Command = 27
	CmdHasConnection        Command = 28
	CmdLogout               Command = 29
	CmdGetContactByKey      Command = 30
	CmdGetChannel           Command = 31
	CmdSetChannel           Command = 32
	CmdSignStart            Command = 33
	CmdSignData             Command = 34
	CmdSignFinish           Command = 35
	CmdSendTracePath        Command = 36
	CmdSetDevicePIN         Command = 37
	CmdSetOtherParams       Command = 38
	CmdSendTelemetryReq     Command = 39
	CmdGetCustomVars        Command = 40
	CmdSetCustomVar         Command = 41
	CmdGetAdvertPath        Command = 42
	CmdGetTuningParams      Command = 43
	CmdSendBinaryReq        Command = 50
	CmdFactoryReset         Command = 51
	CmdSendPathDiscoveryReq Command = 52
	CmdSetFloodScopeKey     Command = 54
	CmdSendControlData      Command = 55
	CmdGetStats             Command = 56
	CmdSendAnonReq          Command = 57
	CmdSetAutoAddConfig     Command = 58
	CmdGetAutoAddConfig     Command = 59
	CmdGetAllowedRepeatFreq Command = 60
	CmdSetPathHashMode      Command = 61
	CmdSendChannelData      Command = 62
	CmdSetDefaultFloodScope Command = 63
	CmdGetDefaultFloodScope Command = 64
	CmdSendRawPacket        Command = 65
	CmdRunCLICommand        Command = 66 // from MeshCore 1.18
)

// The responses.
const (
	RespOK                Code = 0
	RespErr               Code = 1
	RespContactsStart     Code = 2
	RespContact           Code = 3
	RespEndOfContacts     Code = 4
	RespSelfInfo          Code = 5
	RespSent              Code = 6
	RespContactMsgRecv    Code = 7
	RespChannelMsgRecv    Code = 8
	RespCurrTime          Code = 9
	RespNoMoreMessages    Code = 10
	RespExportContact     Code = 11
	RespBattAndStorage    Code = 12
	RespDeviceInfo        Code = 13
	RespPrivateKey        Code = 14
	RespDisabled          Code = 15
	RespContactMsgRecvV3  Code = 16
	RespChannelMsgRecvV3  Code = 17
	RespChannelInfo       Code = 18
	RespSignStart         Code = 19
	RespSignature         Code = 20
	RespCustomVars        Code = 21
	RespAdvertPath        Code = 22
	RespTuningParams      Code = 23
	RespStats             Code = 24
	RespAutoAddConfig     Code = 25
	RespAllowedRepeatFreq Code = 26
	RespChannelDataRecv   Code = 27
	RespDefaultFloodScope Code = 28
	RespCLIReply          Code = 29 // from MeshCore 1.18
)

// The pushes.
const (
	PushAdvert                Code = 0x80
	PushPathUpdated           Code = 0x81
	PushSendConfirmed         Code = 0x82
	PushMsgWaiting            Code = 0x83
	PushRawData               Code = 0x84
	PushLoginSuccess          Code = 0x85
	PushLoginFail             Code = 0x86
	PushStatusResponse        Code = 0x87
	PushLogRXData             Code = 0x88
	PushTraceData             Code = 0x89
	PushNewAdvert             Code = 0x8A
	PushTelemetryResponse     Code = 0x8B
	PushBinaryResponse        Code = 0x8C
	PushPathDiscoveryResponse Code = 0x8D
	PushControlData           Code = 0x8E
	PushContactDeleted        Code = 0x8F
	PushContactsFull          Code = 0x90
)

// The errors.
const (
	ErrUnsupportedCmd ErrCode = 1
	ErrNotFound       ErrCode = 2
	ErrTableFull      ErrCode = 3
	ErrBadState       ErrCode = 4
	ErrFileIOError    ErrCode = 5
	ErrIllegalArg     ErrCode = 6
)

var commandNames = [256]string{
	CmdAppStart:             "app_start",
	CmdSendTxtMsg:           "send_txt_msg",
	CmdSendChannelTxtMsg:    "send_channel_txt_msg",
	CmdGetContacts:          "get_contacts",
	CmdGetDeviceTime:        "get_device_time",
	CmdSetDeviceTime:        "set_device_time",
	CmdSendSelfAdvert:       "send_self_advert",
	CmdSetAdvertName:        "set_advert_name",
	CmdAddUpdateContact:     "add_update_contact",
	CmdSyncNextMessage:      "sync_next_message",
	CmdSetRadioParams:       "set_radio_params",
	CmdSetRadioTXPower:      "set_radio_tx_power",
	CmdResetPath:            "reset_path",
	CmdSetAdvertLatLon:      "set_advert_latlon",
	CmdRemoveContact:        "remove_contact",
	CmdShareContact:         "share_contact",
	CmdExportContact:        "export_contact",
	CmdImportContact:        "import_contact",
	CmdReboot:               "reboot",
	CmdGetBattAndStorage:    "get_batt_and_storage",
	CmdSetTuningParams:      "set_tuning_params",
	CmdDeviceQuery:          "device_query",
	CmdExportPrivateKey:     "export_private_key",
	CmdImportPrivateKey:     "import_private_key",
	CmdSendRawData:          "send_raw_data",
	CmdSendLogin:            "send_login",
	CmdSendStatusReq:        "send_status_req",
	CmdHasConnection:        "has_connection",
	CmdLogout:               "logout",
	CmdGetContactByKey:      "get_contact_by_key",
	CmdGetChannel:           "get_channel",
	CmdSetChannel:           "set_channel",
	CmdSignStart:            "sign_start",
	CmdSignData:             "sign_data",
	CmdSignFinish:           "sign_finish",
	CmdSendTracePath:        "send_trace_path",
	CmdSetDevicePIN:         "set_device_pin",
	CmdSetOtherParams:       "set_other_params",
	CmdSendTelemetryReq:     "send_telemetry_req",
	CmdGetCustomVars:        "get_custom_vars",
	CmdSetCustomVar:         "set_custom_var",
	CmdGetAdvertPath:        "get_advert_path",
	CmdGetTuningParams:      "get_tuning_params",
	CmdSendBinaryReq:        "send_binary_req",
	CmdFactoryReset:         "factory_reset",
	CmdSendPathDiscoveryReq: "send_path_discovery_req",
	CmdSetFloodScopeKey:     "set_flood_scope_key",
	CmdSendControlData:      "send_control_data",
	CmdGetStats:             "get_stats",
	CmdSendAnonReq:          "send_anon_req",
	CmdSetAutoAddConfig:     "set_autoadd_config",
	CmdGetAutoAddConfig:     "get_autoadd_config",
	CmdGetAllowedRepeatFreq: "get_allowed_repeat_freq",
	CmdSetPathHashMode:      "set_path_hash_mode",
	CmdSendChannelData:      "send_channel_data",
	CmdSetDefaultFloodScope: "set_default_flood_scope",
	CmdGetDefaultFloodScope: "get_default_flood_scope",
	CmdSendRawPacket:        "send_raw_packet",
	CmdRunCLICommand:        "run_cli_command",
}

var codeNames = [256]string{
	RespOK:                    "ok",
	RespErr:                   "err",
	RespContactsStart:         "contacts_start",
	RespContact:               "contact",
	RespEndOfContacts:         "end_of_contacts",
	RespSelfInfo:              "self_info",
	RespSent:                  "sent",
	RespContactMsgRecv:        "contact_msg_recv",
	RespChannelMsgRecv:        "channel_msg_recv",
	RespCurrTime:              "curr_time",
	RespNoMoreMessages:        "no_more_messages",
	RespExportContact:         "export_contact",
	RespBattAndStorage:        "batt_and_storage",
	RespDeviceInfo:            "device_info",
	RespPrivateKey:            "private_key",
	RespDisabled:              "disabled",
	RespContactMsgRecvV3:      "contact_msg_recv_v3",
	RespChannelMsgRecvV3:      "channel_msg_recv_v3",
	RespChannelInfo:           "channel_info",
	RespSignStart:             "sign_start",
	RespSignature:             "signature",
	RespCustomVars:            "custom_vars",
	RespAdvertPath:            "advert_path",
	RespTuningParams:          "tuning_params",
	RespStats:                 "stats",
	RespAutoAddConfig:         "autoadd_config",
	RespAllowedRepeatFreq:     "allowed_repeat_freq",
	RespChannelDataRecv:       "channel_data_recv",
	RespDefaultFloodScope:     "default_flood_scope",
	RespCLIReply:              "cli_reply",
	PushAdvert:                "advert",
	PushPathUpdated:           "path_updated",
	PushSendConfirmed:         "send_confirmed",
	PushMsgWaiting:            "msg_waiting",
	PushRawData:               "raw_data",
	PushLoginSuccess:          "login_success",
	PushLoginFail:             "login_fail",
	PushStatusResponse:        "status_response",
	PushLogRXData:             "log_rx_data",
	PushTraceData:             "trace_data",
	PushNewAdvert:             "new_advert",
	PushTelemetryResponse:     "telemetry_response",
	PushBinaryResponse:        "binary_response",
	PushPathDiscoveryResponse: "path_discovery_response",
	PushControlData:           "control_data",
	PushContactDeleted:        "contact_deleted",
	PushContactsFull:          "contacts_full",
}

var errNames = [256]string{
	ErrUnsupportedCmd: "unsupported_cmd",
	ErrNotFound:       "not_found",
	ErrTableFull:      "table_full",
	ErrBadState:       "bad_state",
	ErrFileIOError:    "file_io_error",
	ErrIllegalArg:     "illegal_arg",
}
