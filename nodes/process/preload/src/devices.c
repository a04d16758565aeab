// An SPI bus as spidev has it, and GPIO lines as libgpiod 1 and 2 have them.
#include "link.h"

#include <linux/ioctl.h>
#include <linux/spi/spidev.h>

static int transfer(const struct spi_ioc_transfer *t) {
	struct page *p = shared();
	if (t->len > DATA_SIZE)
		return fail(EMSGSIZE);
	p->size = t->len;
	if (t->tx_buf)
		memcpy(p->data, (void *)t->tx_buf, t->len);
	else
		memset(p->data, 0, t->len);
	call(TRANSFER, 0, 0);
	if (t->rx_buf)
		memcpy((void *)t->rx_buf, p->data, t->len);
	return t->len;
}

// Each message is one transaction. The bus takes any mode and speed.
EXPORT int ioctl(int fd, unsigned long request, void *argument) {
	if (kind_of(fd) != DEVICE)
		return syscall(SYS_ioctl, fd, request, argument);
	if ((uint32_t)request == SPI_IOC_MESSAGE(1))
		return transfer(argument);
	int is_setting = _IOC_TYPE(request) == SPI_IOC_MAGIC && _IOC_NR(request) != 0 && _IOC_DIR(request) == _IOC_WRITE;
	return is_setting ? 0 : fail(ENOTTY);
}

// A line's handle is its place in this array. The array as a whole stands for the chip, and for a request of version 2.
static char handles[LINES];

static int get_line(size_t line) {
	struct page *p = shared();
	if (line >= LINES)
		return fail(EINVAL);
	pass(p->poll_cost);
	return p->lines[line].high ^ (p->now >= p->lines[line].flips_at);
}

static int set_line(size_t line, int level) { return line < LINES ? call(SET_LINE, line, level) : fail(EINVAL); }

EXPORT void *gpiod_chip_open(const char *path) { return ask(path) == DEVICE ? handles : NULL; }
EXPORT void gpiod_chip_close(void *chip) {}

// Version 1.
EXPORT char *gpiod_chip_get_line(void *chip, unsigned line) { return line < LINES ? handles + line : NULL; }
EXPORT int gpiod_line_request(char *line, const void *config, int level) { return line ? 0 : fail(EINVAL); }
EXPORT int gpiod_line_request_input(char *line, const char *consumer) { return 0; }
EXPORT int gpiod_line_request_output(char *line, const char *consumer, int level) {
	return set_line(line - handles, level);
}
EXPORT int gpiod_line_set_flags(char *line, int flags) { return 0; }
EXPORT int gpiod_line_get_value(char *line) { return get_line(line - handles); }
EXPORT int gpiod_line_set_value(char *line, int level) { return set_line(line - handles, level); }
EXPORT void gpiod_line_release(char *line) {}

// Version 2. Its settings and configurations touch no device, so they stay libgpiod's own.
EXPORT void *gpiod_chip_request_lines(void *chip, void *request_config, void *line_config) { return handles; }
EXPORT int gpiod_line_request_reconfigure_lines(void *request, void *line_config) { return 0; }
EXPORT int gpiod_line_request_get_value(void *request, unsigned line) { return get_line(line); }
EXPORT int gpiod_line_request_set_value(void *request, unsigned line, int level) { return set_line(line, level); }
EXPORT void gpiod_line_request_release(void *request) {}
