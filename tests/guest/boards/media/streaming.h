/* Starts a camera at 30 fps, for the programs that take its frames. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stddef.h>
#include <sys/ioctl.h>

enum { BUFFERS = 4 };

static int checked(int result)
{
	if (result < 0)
		err(1, NULL);
	return result;
}

static struct v4l2_buffer buffer(unsigned index)
{
	return (struct v4l2_buffer){ .type = V4L2_BUF_TYPE_VIDEO_CAPTURE,
				     .memory = V4L2_MEMORY_MMAP,
				     .index = index };
}

static int start_camera(const char *device)
{
	int fd = checked(open(device, O_RDWR)), type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
	struct v4l2_format format = {
		.type = type, .fmt.pix = { 320, 180, V4L2_PIX_FMT_RGB565, V4L2_FIELD_NONE }
	};
	struct v4l2_streamparm rate = { .type = type, .parm.capture.timeperframe = { 1, 30 } };
	struct v4l2_requestbuffers buffers = { BUFFERS, type, V4L2_MEMORY_MMAP };

	checked(ioctl(fd, VIDIOC_S_FMT, &format));
	checked(ioctl(fd, VIDIOC_S_PARM, &rate));
	checked(ioctl(fd, VIDIOC_REQBUFS, &buffers));
	for (unsigned i = 0; i < buffers.count; i++) {
		struct v4l2_buffer empty = buffer(i);

		checked(ioctl(fd, VIDIOC_QBUF, &empty));
	}
	checked(ioctl(fd, VIDIOC_STREAMON, &type));
	return fd;
}
