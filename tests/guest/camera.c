/* camera FRAMES [FRAME:MS]...
 * Captures from /dev/video0 at 30 fps, sleeping MS after each named frame so that the driver runs
 * out of buffers. Prints what it received and missed, as JSON: the truth to compare a report with.
 */
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BUFFERS = 4 };

static void request(int fd, unsigned long code, void *argument)
{
	if (ioctl(fd, code, argument) < 0) {
		perror("camera");
		exit(1);
	}
}

static struct v4l2_buffer buffer(unsigned index)
{
	return (struct v4l2_buffer){ .type = V4L2_BUF_TYPE_VIDEO_CAPTURE,
				     .memory = V4L2_MEMORY_MMAP,
				     .index = index };
}

static void start(int fd)
{
	int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
	struct v4l2_format format = {
		.type = type, .fmt.pix = { 320, 180, V4L2_PIX_FMT_RGB565, V4L2_FIELD_NONE }
	};
	struct v4l2_streamparm rate = { .type = type, .parm.capture.timeperframe = { 1, 30 } };
	struct v4l2_requestbuffers buffers = { .count = BUFFERS,
					       .type = type,
					       .memory = V4L2_MEMORY_MMAP };

	request(fd, VIDIOC_S_FMT, &format);
	request(fd, VIDIOC_S_PARM, &rate);
	request(fd, VIDIOC_REQBUFS, &buffers);
	for (unsigned i = 0; i < buffers.count; i++) {
		struct v4l2_buffer empty = buffer(i);

		request(fd, VIDIOC_QBUF, &empty);
	}
	request(fd, VIDIOC_STREAMON, &type);
}

int main(int argc, char **argv)
{
	int fd = open("/dev/video0", O_RDWR), frames = argc > 1 ? atoi(argv[1]) : 30;
	unsigned dropped = 0, previous = 0;

	start(fd);
	for (int frame = 0; frame < frames; frame++) {
		struct v4l2_buffer filled = buffer(0);
		int at, ms;

		request(fd, VIDIOC_DQBUF, &filled);
		if (frame)
			dropped += filled.sequence - previous - 1;
		previous = filled.sequence;
		for (int i = 2; i < argc; i++)
			if (sscanf(argv[i], "%d:%d", &at, &ms) == 2 && at == frame)
				usleep(ms * 1000);
		request(fd, VIDIOC_QBUF, &filled);
	}
	printf("{\"received\": %d, \"dropped\": %u}\n", frames, dropped);
	return 0;
}
