"""Runs short programs on Unicorn's Cortex-M4, for unicorn_test.go, which describes what is read and written."""

import struct
import sys
import zlib

from unicorn import UC_ARCH_ARM, UC_HOOK_INTR, UC_MODE_THUMB, UC_PROT_EXEC, UC_PROT_READ, arm_const
from unicorn.unicorn_py3.unicorn import Uc, UcError

FLASH_SIZE, RAM_BASE, RAM_SIZE, ORIGIN, CODE_SIZE = 0x10000, 0x20000000, 0x2000, 0x8000, 32
BREAKPOINT = 7
AT_BREAKPOINT, FAULTED, STILL_RUNNING = range(3)

NAMES = [*(f"R{n}" for n in range(15)), "XPSR_NZCVQG", "FPSCR", *(f"S{n}" for n in range(32))]
WRITTEN = [getattr(arm_const, f"UC_ARM_REG_{name}") for name in NAMES]
READ = [arm_const.UC_ARM_REG_XPSR if name.startswith("XPSR") else reg for name, reg in zip(NAMES, WRITTEN, strict=True)]
TRIAL = struct.Struct(f"<{CODE_SIZE}s{len(NAMES)}I")
OUTCOME = struct.Struct(f"<3I{len(NAMES)}I")


class Oracle:
    def __init__(self, flash: bytes, ram: bytes) -> None:
        self.ram = ram
        self.end = STILL_RUNNING
        self.cpu = Uc(UC_ARCH_ARM, UC_MODE_THUMB, arm_const.UC_CPU_ARM_CORTEX_M4)
        self.cpu.mem_map(0, FLASH_SIZE, UC_PROT_READ | UC_PROT_EXEC)
        self.cpu.mem_map(RAM_BASE, RAM_SIZE)
        self.cpu.mem_write(0, flash)
        self.cpu.hook_add(UC_HOOK_INTR, self.on_exception)
        # The first use of the FPU resets FPSCR, so get it over with: vmov s0, r0; bkpt.
        self.cpu.mem_write(ORIGIN, bytes.fromhex("00ee100a00be"))
        self.cpu.emu_start(ORIGIN | 1, FLASH_SIZE, count=2)
        self.fresh = self.cpu.context_save()

    def on_exception(self, cpu: Uc, number: int, _: object) -> None:
        self.end = AT_BREAKPOINT if number == BREAKPOINT else FAULTED
        cpu.emu_stop()

    def run(self, code: bytes, registers: list[int]) -> bytes:
        self.cpu.context_restore(self.fresh)
        self.cpu.mem_write(ORIGIN, code)
        self.cpu.ctl_remove_cache(ORIGIN, ORIGIN + CODE_SIZE)
        self.cpu.mem_write(RAM_BASE, self.ram)
        self.cpu.reg_write_batch(list(zip(WRITTEN, registers, strict=True)))
        self.end = STILL_RUNNING
        try:
            self.cpu.emu_start(ORIGIN | 1, FLASH_SIZE, count=CODE_SIZE)
        except UcError:
            self.end = FAULTED
        checksum = zlib.crc32(self.cpu.mem_read(RAM_BASE, RAM_SIZE))
        pc = self.cpu.reg_read(arm_const.UC_ARM_REG_PC)
        return OUTCOME.pack(self.end, pc, checksum, *self.cpu.reg_read_batch(READ))


def main() -> None:
    source = sys.stdin.buffer
    oracle = Oracle(source.read(FLASH_SIZE), source.read(RAM_SIZE))
    for code, *registers in TRIAL.iter_unpack(source.read()):
        sys.stdout.buffer.write(oracle.run(code, registers))


if __name__ == "__main__":
    main()
