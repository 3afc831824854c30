#include "guardian.h"

static const char *const TIERS[] = {[TIER_FULL] = "full", [TIER_BASIC] = "basic", [TIER_OFF] = "off"};

static const char *const RULES[] = {
    [RULE_READ] = "--read", [RULE_WRITE] = "--write",       [RULE_SHARE] = "--share",   [RULE_DEVICE] = "--device",
    [RULE_LIST] = "--list", [RULE_UNLISTED] = "--unlisted", [RULE_LINK] = "--link",     [RULE_PIN] = "--pin",
    [RULE_LOCK] = "--lock", [RULE_HIDE] = "--hide",         [RULE_RECORD] = "--record",
};

static _Noreturn void reject(const char *word) {
  errno = EINVAL;
  fail("understand \"%s\"", word);
}

static int index_of(const char *word, const char *const *names, size_t count) {
  for (size_t index = 0; index < count; index++)
    if (strcmp(word, names[index]) == 0)
      return index;
  return -1;
}

static const char *take(char ***words) {
  if (!**words)
    reject("arguments that end too soon");
  return *(*words)++;
}

static const char *take_path(char ***words) {
  const char *path = take(words);
  if (path[0] != '/' || strlen(path) >= PATH_MAX)
    reject(path);
  return path;
}

long parse_number(const char *text, long largest) {
  char *end;
  long number = strtol(text, &end, 10);
  if (end == text || *end || number < 0 || number > largest)
    reject(text);
  return number;
}

// A rule is `--KIND PATH`; `--from SOURCE` after it names another place on the machine to show there.
static void parse_option(struct options *options, const char *name, char ***words) {
  int kind = index_of(name, RULES, COUNT(RULES));
  if (kind >= 0) {
    const char *path = take_path(words);
    options->rules[options->rule_count++] = (struct rule){kind, path, path};
  } else if (strcmp(name, "--from") == 0 && options->rule_count > 0) {
    options->rules[options->rule_count - 1].source = take_path(words);
  } else if (strcmp(name, "--forward") == 0) {
    struct forward *forward = &options->forwards[options->forward_count++];
    forward->address = take(words);
    forward->port = parse_number(take(words), UINT16_MAX);
    forward->socket = take_path(words);
  } else if (strcmp(name, "--holder") == 0) {
    options->holder = parse_number(take(words), INT_MAX);
  } else if (strcmp(name, "--ledger") == 0) {
    options->ledger = take_path(words);
  } else if (strcmp(name, "--write-log") == 0) {
    options->write_log = take_path(words);
  } else if (strcmp(name, "--folder") == 0) {
    options->folder = take_path(words);
  } else if (strcmp(name, "--max-abi") == 0) {
    options->abi = parse_number(take(words), INT_MAX);
  } else if (strcmp(name, "--max-processes") == 0) {
    options->max_processes = parse_number(take(words), INT_MAX);
  } else if (strcmp(name, "--max-memory") == 0) {
    options->max_memory_mb = parse_number(take(words), INT_MAX);
  } else if (strcmp(name, "--merge-output") == 0) {
    options->merge_output = true;
  } else if (strcmp(name, "--no-input") == 0) {
    options->no_input = true;
  } else if (strcmp(name, "--await-command") == 0) {
    options->await_command = true;
  } else {
    reject(name);
  }
}

struct options parse_options(int count, char **words) {
  const char *tier_name = take(&words);
  int tier = index_of(tier_name, TIERS, COUNT(TIERS));
  if (tier < 0)
    reject(tier_name);
  struct options options = {
      .tier = tier,
      .abi = INT_MAX,
      .folder = "/",
      .max_processes = INT_MAX,
      .max_memory_mb = INT_MAX,
      .rules = allocate(NULL, count, sizeof(struct rule)),
      .forwards = allocate(NULL, count, sizeof(struct forward)),
  };
  for (const char *name; strcmp(name = take(&words), "--") != 0;)
    parse_option(&options, name, &words);
  if ((options.abi < 1 && tier == TIER_BASIC) || (tier == TIER_FULL && !options.holder) ||
      (tier == TIER_BASIC && !options.ledger))
    reject("an incomplete policy");
  options.await_command &= tier == TIER_FULL;
  options.command = words;
  return options;
}
