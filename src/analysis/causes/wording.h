/* Links and chains in plain words. */
#pragma once

#include "base/buffer.h"
#include "timeline/cause.h"

void put_thread(struct buffer *text, struct owner thread);
/* What the chain's last link did: "cam (12) slept". `length` is as " for 5 ms", or empty. */
void put_cause(struct buffer *text, const struct chain *chain, const char *length);
/* What a link of `links` did, without its subject. */
void put_step(struct buffer *text, const struct link *links, size_t index);
/* A sentence on what is not certain, and what would tell; nothing if all is. */
void put_doubt(struct buffer *text, const struct chain *chain);
void put_runner_up(struct buffer *text, const struct chain *chain);
void put_rival(struct buffer *text, const struct chain *chain);
/* What to try, or NULL. */
const char *advice_for(const struct chain *chain);
