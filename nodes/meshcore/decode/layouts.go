package decode

import "github.com/meshbenchd/meshbench/nodes/meshcore"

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

var commandLayouts = map[meshcore.Command]string{
	meshcore.CmdAppStart:             "version:u8 :skip6 app_name:text",
	meshcore.CmdSendTxtMsg:           "text_type:text_type attempt:u8 timestamp:time to:prefix text:message",
	meshcore.CmdSendChannelTxtMsg:    "text_type:text_type channel:u8 timestamp:time text:message",
	meshcore.CmdGetContacts:          "since:time",
	meshcore.CmdSetDeviceTime:        "time:time",
	meshcore.CmdSendSelfAdvert:       "flood:bool",
	meshcore.CmdSetAdvertName:        "name:text",
	meshcore.CmdAddUpdateContact:     contactLayout,
	meshcore.CmdSetRadioParams:       radioLayout + " repeat:bool",
	meshcore.CmdSetRadioTXPower:      "power_dbm:i8",
	meshcore.CmdResetPath:            "contact:node",
	meshcore.CmdSetAdvertLatLon:      "position:position altitude:u32",
	meshcore.CmdRemoveContact:        "contact:node",
	meshcore.CmdShareContact:         "contact:node",
	meshcore.CmdExportContact:        "contact:node",
	meshcore.CmdImportContact:        "packet:packet",
	meshcore.CmdReboot:               "word:text",
	meshcore.CmdSetTuningParams:      tuningLayout,
	meshcore.CmdDeviceQuery:          "version:u8",
	meshcore.CmdImportPrivateKey:     ":hex",
	meshcore.CmdSendRawData:          "path:path data:hex",
	meshcore.CmdSendLogin:            "to:node :hex",
	meshcore.CmdSendStatusReq:        "to:node",
	meshcore.CmdHasConnection:        "to:node",
	meshcore.CmdLogout:               "to:node",
	meshcore.CmdGetContactByKey:      "contact:node",
	meshcore.CmdGetChannel:           "channel:u8",
	meshcore.CmdSetChannel:           channelLayout,
	meshcore.CmdSignData:             "data:hex",
	meshcore.CmdSendTracePath:        "tag:u32 auth:u32 flags:u8 path:hex",
	meshcore.CmdSetDevicePIN:         ":u32",
	meshcore.CmdSetOtherParams:       "manual_add:u8 telemetry_modes:u8 location_policy:u8 multi_acks:u8",
	meshcore.CmdSendTelemetryReq:     ":skip3 to:node",
	meshcore.CmdSetCustomVar:         "setting:text",
	meshcore.CmdGetAdvertPath:        ":u8 contact:node",
	meshcore.CmdSendBinaryReq:        "to:node request:request data:hex",
	meshcore.CmdFactoryReset:         "word:text",
	meshcore.CmdSendPathDiscoveryReq: ":u8 to:node",
	meshcore.CmdSetFloodScopeKey:     "unscoped:bool key:hex",
	meshcore.CmdSendControlData:      "data:hex",
	meshcore.CmdGetStats:             "kind:u8",
	meshcore.CmdSendAnonReq:          "to:node data:hex",
	meshcore.CmdSetAutoAddConfig:     autoAddLayout,
	meshcore.CmdSetPathHashMode:      ":u8 mode:u8",
	meshcore.CmdSendChannelData:      "channel:u8 path:path data_type:u16 data:hex",
	meshcore.CmdSetDefaultFloodScope: scopeLayout,
	meshcore.CmdSendRawPacket:        "priority:u8 packet:packet",
	meshcore.CmdRunCLICommand:        "line:message",
}

var codeLayouts = map[meshcore.Code]string{
	meshcore.RespErr:           "error:error",
	meshcore.RespContactsStart: "count:u32",
	meshcore.RespContact:       contactLayout,
	meshcore.RespEndOfContacts: "modified:time",
	meshcore.RespSelfInfo: "type:role power_dbm:i8 max_power_dbm:i8 public_key:key position:position multi_acks:u8 " +
		"location_policy:u8 telemetry_modes:u8 manual_add:u8 " + radioLayout + " name:text",
	meshcore.RespSent:              "flood:bool tag:code timeout_ms:u32",
	meshcore.RespContactMsgRecv:    directLayout,
	meshcore.RespChannelMsgRecv:    groupLayout,
	meshcore.RespContactMsgRecvV3:  "snr_db:snr :u16 " + directLayout,
	meshcore.RespChannelMsgRecvV3:  "snr_db:snr :u16 " + groupLayout,
	meshcore.RespCurrTime:          "time:time",
	meshcore.RespExportContact:     "packet:packet",
	meshcore.RespBattAndStorage:    "battery_mv:u16 used_kb:u32 total_kb:u32",
	meshcore.RespDeviceInfo:        "protocol:u8 max_contacts:doubled max_channels:u8 :u32 build_date:text12 model:text40 version:text20 repeat:bool path_hash_mode:u8",
	meshcore.RespPrivateKey:        ":hex",
	meshcore.RespChannelInfo:       channelLayout,
	meshcore.RespSignStart:         ":u8 max_size:u32",
	meshcore.RespSignature:         "signature:hex",
	meshcore.RespCustomVars:        "settings:text",
	meshcore.RespAdvertPath:        "heard:time path:path",
	meshcore.RespTuningParams:      tuningLayout,
	meshcore.RespStats:             "kind:stats",
	meshcore.RespAutoAddConfig:     autoAddLayout,
	meshcore.RespAllowedRepeatFreq: "ranges_khz:ranges",
	meshcore.RespChannelDataRecv:   "snr_db:snr :u16 channel:u8 hops:hops data_type:u16 :u8 data:hex",
	meshcore.RespDefaultFloodScope: scopeLayout,
	meshcore.RespCLIReply:          "reply:message",

	meshcore.PushAdvert:                "contact:node",
	meshcore.PushPathUpdated:           "contact:node",
	meshcore.PushSendConfirmed:         "ack:code round_trip_ms:u32",
	meshcore.PushRawData:               signalLayout + " :u8 data:hex",
	meshcore.PushLoginSuccess:          "permissions:u8 from:prefix time:time acl_permissions:u8 firmware_level:u8",
	meshcore.PushLoginFail:             ":u8 from:prefix",
	meshcore.PushStatusResponse:        ":u8 from:prefix :status",
	meshcore.PushLogRXData:             signalLayout + " packet:packet",
	meshcore.PushTraceData:             ":u8 path:trace",
	meshcore.PushNewAdvert:             contactLayout,
	meshcore.PushTelemetryResponse:     ":u8 from:prefix :telemetry",
	meshcore.PushBinaryResponse:        ":u8 tag:code data:hex",
	meshcore.PushPathDiscoveryResponse: ":u8 from:prefix path_out:path path_in:path",
	meshcore.PushControlData:           signalLayout + " hops:hops data:hex",
	meshcore.PushContactDeleted:        "contact:node",
}

// statsLayouts has the name and the layout of each kind of RespStats.
var statsLayouts = [...][2]string{
	{"core", "battery_mv:u16 uptime_s:u32 errors:u16 queued_packets:u8"},
	{"radio", "noise_floor_dbm:i16 last_rssi_dbm:i8 last_snr_db:snr tx_airtime_s:u32 rx_airtime_s:u32"},
	{"packets", "received:u32 sent:u32 floods_sent:u32 direct_sent:u32 floods_received:u32 direct_received:u32 receive_errors:u32"},
}
