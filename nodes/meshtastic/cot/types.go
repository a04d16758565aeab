package cot

// types are the numbers that the second format has for units, markers, alerts and chat. Other types
// travel as text. A test holds these to the official client's.
var types = map[uint32]string{
	1: "a-f-G-U-C", 2: "a-f-G-U-C-I", 3: "a-n-A-C-F", 4: "a-n-A-C-H", 5: "a-n-A-C", 6: "a-f-A-M-H", 7: "a-f-A-M",
	8: "a-f-A-M-F-F", 9: "a-f-A-M-H-A", 10: "a-f-A-M-H-U-M", 11: "a-h-A-M-F-F", 12: "a-h-A-M-H-A", 13: "a-u-A-C",
	15: "a-f-G-E-S-E", 16: "a-f-G-E-V-C", 17: "a-f-S", 18: "a-f-A-M-F", 19: "a-f-A-M-F-C-H", 20: "a-f-A-M-F-U-L",
	21: "a-f-A-M-F-L", 22: "a-f-A-M-F-P", 23: "a-f-A-C-H", 24: "a-n-A-M-F-Q", 25: "b-t-f", 26: "b-r-f-h-c", 27: "b-a-o-pan",
	28: "b-a-o-opn", 29: "b-a-o-can", 30: "b-a-o-tbl", 31: "b-a-g", 32: "a-f-G", 33: "a-f-G-U", 34: "a-h-G", 35: "a-u-G",
	36: "a-n-G", 38: "b-m-p-w", 39: "b-m-p-s-p-i", 44: "a-h-A", 45: "a-u-A", 46: "a-f-A-M-H-Q", 47: "a-f-A-C-F", 48: "a-f-A-C",
	49: "a-f-A-C-L", 50: "a-f-A", 51: "a-f-A-M-H-C", 52: "a-n-A-M-F-F", 53: "a-u-A-C-F", 54: "a-f-G-U-C-F-T-A",
	55: "a-f-G-U-C-V-S", 56: "a-f-G-U-C-R-X", 57: "a-f-G-U-C-I-Z", 58: "a-f-G-U-C-E-C-W", 59: "a-f-G-U-C-I-L",
	60: "a-f-G-U-C-R-O", 61: "a-f-G-U-C-R-V", 62: "a-f-G-U-H", 63: "a-f-G-U-U-M-S-E", 64: "a-f-G-U-S-M-C", 65: "a-f-G-E-S",
	66: "a-f-G-E", 67: "a-f-G-E-V-C-U", 68: "a-f-G-E-V-C-ps", 69: "a-u-G-E-V", 70: "a-f-S-N-N-R", 71: "a-f-F-B",
	72: "b-m-p-s-p-loc", 78: "b-m-p-s-m", 79: "b-m-p-c", 82: "a-f-G-E-V-A", 83: "a-n-A", 84: "a-u-G-U-C-F", 85: "a-n-G-U-C-F",
	86: "a-h-G-U-C-F", 87: "a-f-G-U-C-F", 88: "a-u-G-I", 89: "a-n-G-I", 90: "a-h-G-I", 91: "a-f-G-I", 92: "a-u-G-E-X-M",
	93: "a-n-G-E-X-M", 94: "a-h-G-E-X-M", 95: "a-f-G-E-X-M", 96: "a-u-S", 97: "a-n-S", 98: "a-h-S", 99: "a-u-G-U-C-I-d",
	100: "a-n-G-U-C-I-d", 101: "a-h-G-U-C-I-d", 102: "a-f-G-U-C-I-d", 103: "a-u-G-E-V-A-T", 104: "a-n-G-E-V-A-T",
	105: "a-h-G-E-V-A-T", 106: "a-f-G-E-V-A-T", 107: "a-u-G-U-C-I", 108: "a-n-G-U-C-I", 109: "a-h-G-U-C-I", 110: "a-n-G-E-V",
	111: "a-h-G-E-V", 112: "a-f-G-E-V", 113: "b-m-p-w-GOTO", 114: "b-m-p-c-ip", 115: "b-m-p-c-cp", 116: "b-m-p-s-p-op",
	123: "b-a-o-c",
}
