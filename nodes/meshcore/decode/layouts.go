package decode

import "github.com/meshbenchd/meshbench/nodes/meshcore/wire"

// A layout lists a frame's fields after its code, as name:format. The formats are those of frame.go.
// A field without a name is skipped, and a frame may end before any field.

const (
	contactLayout = "public_key:key type:role flags:u8 path:route name:text32 last_advert:time position:position modified:time"
	channelLayout = "channel:u8 name:text32 :skip16"
	radioLayout   = "freq_khz:u32 bandwidth_hz:u32 spreading_factor:u8 coding_rate:u8"
	tuningLayout  = "rx_delay_thousandths:u32 airtime_factor_thousandths:u32"
	scopeLayout   = "name:text31 key:hex"
	autoAddLayout = "flags:u8 max_hops:u8"
	signalLayout  = "snr_db:snr rssi_dbm:i8"
	directLayout  = "from:prefix hops:hops text_type:signed text:message"
	groupLayout   = "channel:u8 hops:hops text_type:text_type timestamp:time text:message"
)

var commandLayouts = map[wire.Command]string{
	wire.CmdAppStart:             "version:u8 :skip6 app_name:text",
	wire.CmdSendTxtMsg:           "text_type:text_type attempt:u8 timestamp:time to:prefix text:message",
	wire.CmdSendChannelTxtMsg:    "text_type:text_type channel:u8 timestamp:time text:message",
	wire.CmdGetContacts:          "since:time",
	wire.CmdSetDeviceTime:        "time:time",
	wire.CmdSendSelfAdvert:       "flood:bool",
	wire.CmdSetAdvertName:        "name:text",
	wire.CmdAddUpdateContact:     contactLayout,
	wire.CmdSetRadioParams:       radioLayout + " repeat:bool",
	wire.CmdSetRadioTXPower:      "power_dbm:i8",
	wire.CmdResetPath:            "contact:node",
	wire.CmdSetAdvertLatLon:      "position:position altitude:u32",
	wire.CmdRemoveContact:        "contact:node",
	wire.CmdShareContact:         "contact:node",
	wire.CmdExportContact:        "contact:node",
	wire.CmdImportContact:        "packet:packet",
	wire.CmdReboot:               "word:text",
	wire.CmdSetTuningParams:      tuningLayout,
	wire.CmdDeviceQuery:          "version:u8",
	wire.CmdImportPrivateKey:     ":hex",
	wire.CmdSendRawData:          "path:path data:hex",
	wire.CmdSendLogin:            "to:node :hex",
	wire.CmdSendStatusReq:        "to:node",
	wire.CmdHasConnection:        "to:node",
	wire.CmdLogout:               "to:node",
	wire.CmdGetContactByKey:      "contact:node",
	wire.CmdGetChannel:           "channel:u8",
	wire.CmdSetChannel:           channelLayout,
	wire.CmdSignData:             "data:hex",
	wire.CmdSendTracePath:        "tag:u32 auth:u32 flags:u8 path:hex",
	wire.CmdSetDevicePIN:         ":u32",
	wire.CmdSetOtherParams:       "manual_add:u8 telemetry_modes:u8 location_policy:u8 multi_acks:u8",
	wire.CmdSendTelemetryReq:     ":skip3 to:node",
	wire.CmdSetCustomVar:         "setting:text",
	wire.CmdGetAdvertPath:        ":u8 contact:node",
	wire.CmdSendBinaryReq:        "to:node request:request data:hex",
	wire.CmdFactoryReset:         "word:text",
	wire.CmdSendPathDiscoveryReq: ":u8 to:node",
	wire.CmdSetFloodScopeKey:     "unscoped:bool key:hex",
	wire.CmdSendControlData:      "data:hex",
	wire.CmdGetStats:             "kind:u8",
	wire.CmdSendAnonReq:          "to:node data:hex",
	wire.CmdSetAutoAddConfig:     autoAddLayout,
	wire.CmdSetPathHashMode:      ":u8 mode:u8",
	wire.CmdSendChannelData:      "channel:u8 path:path data_type:u16 data:hex",
	wire.CmdSetDefaultFloodScope: scopeLayout,
	wire.CmdSendRawPacket:        "priority:u8 packet:packet",
	wire.CmdRunCLICommand:        "line:message",
}

var codeLayouts = map[wire.Code]string{
	wire.RespErr:           "error:error",
	wire.RespContactsStart: "count:u32",
	wire.RespContact:       contactLayout,
	wire.RespEndOfContacts: "modified:time",
	wire.RespSelfInfo: "type:role power_dbm:i8 max_power_dbm:i8 public_key:key position:position multi_acks:u8 " +
		"location_policy:u8 telemetry_modes:u8 manual_add:u8 " + radioLayout + " name:text",
	wire.RespSent:              "flood:bool tag:code timeout_ms:u32",
	wire.RespContactMsgRecv:    directLayout,
	wire.RespChannelMsgRecv:    groupLayout,
	wire.RespContactMsgRecvV3:  "snr_db:snr :u16 " + directLayout,
	wire.RespChannelMsgRecvV3:  "snr_db:snr :u16 " + groupLayout,
	wire.RespCurrTime:          "time:time",
	wire.RespExportContact:     "packet:packet",
	wire.RespBattAndStorage:    "battery_mv:u16 used_kb:u32 total_kb:u32",
	wire.RespDeviceInfo:        "protocol:u8 max_contacts:doubled max_channels:u8 :u32 build_date:text12 model:text40 version:text20 repeat:bool path_hash_mode:u8",
	wire.RespPrivateKey:        ":hex",
	wire.RespChannelInfo:       channelLayout,
	wire.RespSignStart:         ":u8 max_size:u32",
	wire.RespSignature:         "signature:hex",
	wire.RespCustomVars:        "settings:text",
	wire.RespAdvertPath:        "heard:time path:path",
	wire.RespTuningParams:      tuningLayout,
	wire.RespStats:             "kind:stats",
	wire.RespAutoAddConfig:     autoAddLayout,
	wire.RespAllowedRepeatFreq: "ranges_khz:ranges",
	wire.RespChannelDataRecv:   "snr_db:snr :u16 channel:u8 hops:hops data_type:u16 :u8 data:hex",
	wire.RespDefaultFloodScope: scopeLayout,
	wire.RespCLIReply:          "reply:message",

	wire.PushAdvert:                "contact:node",
	wire.PushPathUpdated:           "contact:node",
	wire.PushSendConfirmed:         "ack:code round_trip_ms:u32",
	wire.PushRawData:               signalLayout + " :u8 data:hex",
	wire.PushLoginSuccess:          "permissions:u8 from:prefix time:time acl_permissions:u8 firmware_level:u8",
	wire.PushLoginFail:             ":u8 from:prefix",
	wire.PushStatusResponse:        ":u8 from:prefix :status",
	wire.PushLogRXData:             signalLayout + " packet:packet",
	wire.PushTraceData:             ":u8 path:trace",
	wire.PushNewAdvert:             contactLayout,
	wire.PushTelemetryResponse:     ":u8 from:prefix :telemetry",
	wire.PushBinaryResponse:        ":u8 tag:code data:hex",
	wire.PushPathDiscoveryResponse: ":u8 from:prefix path_out:path path_in:path",
	wire.PushControlData:           signalLayout + " hops:hops data:hex",
	wire.PushContactDeleted:        "contact:node",
}

// statsLayouts has the name and the layout of each kind of RespStats.
var statsLayouts = [...][2]string{
	{"core", "battery_mv:u16 uptime_s:u32 errors:u16 queued_packets:u8"},
	{"radio", "noise_floor_dbm:i16 last_rssi_dbm:i8 last_snr_db:snr tx_airtime_s:u32 rx_airtime_s:u32"},
	{
		"packets",
		"received:u32 sent:u32 floods_sent:u32 direct_sent:u32 floods_received:u32 direct_received:u32 receive_errors:u32",
	},
}
