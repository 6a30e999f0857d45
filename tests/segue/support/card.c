/* An ALSA plugin that stands in for a sound card with fixed settings: 16-bit stereo, at one rate and
 * one period. It plays by the monotonic clock and appends what it is given to $HOME/card.s16.
 *
 * $HOME/card.settings holds "RATE PERIOD" and is read at each opening. While that file is missing,
 * the card is unplugged. With a rate of 0 it takes any. Each stream adds its rate to $HOME/card.rates. */
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <limits.h>
#include <sys/timerfd.h>

struct card {
    snd_pcm_ioplug_t plugin;
    char settings[PATH_MAX];
    FILE *recording;
    struct timespec started;
};

/* ALSA polls this timer. Four looks a period keep the writer from being a whole period late. */
static int set_alarm(const snd_pcm_ioplug_t *plugin) {
    const struct timespec often = {.tv_nsec = 250000000LL * plugin->period_size / plugin->rate};
    const struct itimerspec alarm = {.it_value.tv_nsec = 1, .it_interval = often};
    return timerfd_settime(plugin->poll_fd, 0, &alarm, NULL);
}

static int card_prepare(snd_pcm_ioplug_t *plugin) {
    return set_alarm(plugin);
}

static int card_start(snd_pcm_ioplug_t *plugin) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/card.rates", getenv("HOME"));
    FILE *rates = fopen(path, "a");
    if (rates != NULL) {
        fprintf(rates, "%u\n", plugin->rate);
        fclose(rates);
    }
    return clock_gettime(CLOCK_MONOTONIC, &((struct card *)plugin->private_data)->started);
}

static int card_stop(snd_pcm_ioplug_t *plugin) {
    (void)plugin;
    return 0;
}

/* A writer that is late loses nothing here: the tests are about settings, not speed. */
static snd_pcm_sframes_t card_pointer(snd_pcm_ioplug_t *plugin) {
    const struct card *card = plugin->private_data;
    if (plugin->state != SND_PCM_STATE_RUNNING && plugin->state != SND_PCM_STATE_DRAINING) {
        return 0;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const double seconds = (now.tv_sec - card->started.tv_sec) + (now.tv_nsec - card->started.tv_nsec) / 1e9;
    const snd_pcm_uframes_t due = seconds * plugin->rate;
    return due < plugin->appl_ptr ? due : plugin->appl_ptr;
}

static snd_pcm_sframes_t card_transfer(snd_pcm_ioplug_t *plugin, const snd_pcm_channel_area_t *channels,
                                       snd_pcm_uframes_t first, snd_pcm_uframes_t count) {
    FILE *recording = ((struct card *)plugin->private_data)->recording;
    const int16_t(*frames)[2] = channels[0].addr;
    const size_t written = fwrite(frames[first], sizeof *frames, count, recording);
    return fflush(recording) == 0 ? (snd_pcm_sframes_t)written : -EIO;
}

static int card_events(snd_pcm_ioplug_t *plugin, struct pollfd *polled, unsigned count, unsigned short *events) {
    (void)polled;
    (void)count;
    uint64_t alarms;
    const int is_plugged_in = access(((struct card *)plugin->private_data)->settings, F_OK) == 0;
    const int has_rung = read(plugin->poll_fd, &alarms, sizeof alarms) > 0;
    *events = !is_plugged_in ? POLLHUP : has_rung ? POLLOUT : 0;
    return 0;
}

static int card_close(snd_pcm_ioplug_t *plugin) {
    struct card *card = plugin->private_data;
    fclose(card->recording);
    close(plugin->poll_fd);
    free(card);
    return 0;
}

static void allow_only(snd_pcm_ioplug_t *plugin, int parameter, unsigned value) {
    snd_pcm_ioplug_set_param_list(plugin, parameter, 1, &value);
}

SND_PCM_PLUGIN_DEFINE_FUNC(fixed) {
    static const snd_pcm_ioplug_callback_t callbacks = {
        .prepare = card_prepare,   .start = card_start,         .stop = card_stop,   .pointer = card_pointer,
        .transfer = card_transfer, .poll_revents = card_events, .close = card_close,
    };
    (void)root;
    (void)conf;
    struct card *card = calloc(1, sizeof *card);
    if (card == NULL) {
        return -ENOMEM;
    }
    char recording[PATH_MAX];
    snprintf(recording, sizeof recording, "%s/card.s16", getenv("HOME"));
    snprintf(card->settings, sizeof card->settings, "%s/card.settings", getenv("HOME"));

    unsigned rate = 0, period = 0;
    FILE *settings = fopen(card->settings, "r");
    if (settings != NULL) {
        if (fscanf(settings, "%u %u", &rate, &period) == 2) {
            card->recording = fopen(recording, "a");
        }
        fclose(settings);
    }
    if (card->recording == NULL) {
        free(card);
        return -ENODEV;
    }

    snd_pcm_ioplug_t *plugin = &card->plugin;
    plugin->version = SND_PCM_IOPLUG_VERSION;
    plugin->name = "A card with fixed settings";
    plugin->flags = SND_PCM_IOPLUG_FLAG_BOUNDARY_WA;
    plugin->callback = &callbacks;
    plugin->private_data = card;
    plugin->poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
    plugin->poll_events = POLLIN;
    const int refusal = snd_pcm_ioplug_create(plugin, name, stream, mode);
    if (refusal < 0) {
        card_close(plugin);
        return refusal;
    }
    /* ALSA's `plug` writes through a mapping. */
    const unsigned ways[] = {SND_PCM_ACCESS_MMAP_INTERLEAVED, SND_PCM_ACCESS_RW_INTERLEAVED};
    snd_pcm_ioplug_set_param_list(plugin, SND_PCM_IOPLUG_HW_ACCESS, 2, ways);
    snd_pcm_ioplug_set_param_minmax(plugin, SND_PCM_IOPLUG_HW_PERIODS, 2, 8);
    allow_only(plugin, SND_PCM_IOPLUG_HW_FORMAT, SND_PCM_FORMAT_S16_LE);
    allow_only(plugin, SND_PCM_IOPLUG_HW_CHANNELS, 2);
    if (rate == 0) {
        snd_pcm_ioplug_set_param_minmax(plugin, SND_PCM_IOPLUG_HW_RATE, 8000, 192000);
    } else {
        allow_only(plugin, SND_PCM_IOPLUG_HW_RATE, rate);
    }
    allow_only(plugin, SND_PCM_IOPLUG_HW_PERIOD_BYTES, period * 2 * sizeof(int16_t));
    *pcmp = plugin->pcm;
    return 0;
}

SND_PCM_PLUGIN_SYMBOL(fixed)
