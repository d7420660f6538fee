#include "pipeline/queue.h"

void queue_init(struct queue *queue, size_t limit)
{
	*queue = (struct queue){ .lock = PTHREAD_MUTEX_INITIALIZER, .limit = limit };
	/* Pages cost nothing until they are used. */
	buffer_reserve(&queue->filling, limit);
	buffer_reserve(&queue->draining, limit);
}

void queue_free(struct queue *queue)
{
	buffer_free(&queue->filling);
	buffer_free(&queue->draining);
}

void queue_pack(struct buffer *batch, const struct queue_item *item)
{
	buffer_put(batch, item, sizeof(*item));
	buffer_put_text(batch, item->packet.data);
}

size_t queue_put(struct queue *queue, const struct queue_item *item)
{
	struct buffer *filling = &queue->filling;
	size_t waiting = 0;

	pthread_mutex_lock(&queue->lock);
	/* An empty queue accepts any packet; otherwise one above the limit could never be sent. */
	if (!filling->size ||
	    filling->size + sizeof(*item) + item->packet.data.size <= queue->limit) {
		queue_pack(filling, item);
		waiting = filling->size;
	}
	pthread_mutex_unlock(&queue->lock);
	return waiting;
}

struct text queue_take(struct queue *queue)
{
	struct buffer spent = queue->draining;

	spent.size = 0;
	pthread_mutex_lock(&queue->lock);
	queue->draining = queue->filling;
	queue->filling = spent;
	pthread_mutex_unlock(&queue->lock);
	return buffer_text(&queue->draining);
}

bool queue_next(struct text *batch, struct queue_item *item)
{
	if (!batch->size)
		return false;
	memcpy(item, batch->data, sizeof(*item));
	item->packet.data.data = batch->data + sizeof(*item);
	*batch = text_after(*batch, sizeof(*item) + item->packet.data.size);
	return true;
}
