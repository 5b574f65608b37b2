package io.idgen;

import static java.lang.ref.Reference.reachabilityFence;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.System.Logger.Level;
import java.lang.ref.WeakReference;
import java.time.LocalDate;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** A generator's calls that wait without holding a thread, and its log lines. A {@link QueueReader} brings both. */
final class Requests {
    /** The {@code IDGEN_ASK_} constants of idgen.h. */
    static final int NEXT = 1, NEXT_TEXT = 2, RESERVE = 3, RESERVE_UP_TO = 4, FILL = 5, ADVANCE = 6;

    static final int NEXT_IN_SHARD = 7, NEXT_TEXT_IN_SHARD = 8, NEXT_ON = 9, NEXT_TEXT_ON = 10;

    static long argument(int shard, int shards) {
        return (long) shards << 32 | Integer.toUnsignedLong(shard);
    }

    static long argument(LocalDate date) {
        return date.getYear() * 10_000L + date.getMonthValue() * 100 + date.getDayOfMonth();
    }

    /** What a request was given. */
    record Answer(long id, long count, Object payload) {
        /** Throws if the request failed, so that the trace is that of the thread that reads the answer. */
        private static Answer of(Object[] pair) {
            var numbers = (long[]) pair[0];
            Status status = Status.of((int) numbers[QueueReader.STATUS]);
            if (status != Status.OK) {
                throw new IdgenException(
                        status, pair[1] instanceof byte[] why ? Utf8.decode(why) : "no memory for the answer");
            }
            return new Answer(numbers[QueueReader.ID], numbers[QueueReader.COUNT], pair[1]);
        }

        String text() {
            return Utf8.decode((byte[]) payload);
        }
    }

    /** Owns the memory behind the handle. */
    private final Generator generator;

    private final long handle;
    private final AtomicLong lastTag = new AtomicLong();
    /** An answer can come before its request has returned, so whichever side is first makes the entry. */
    private final Map<Long, CompletableFuture<Object[]>> answers = new ConcurrentHashMap<>();

    private final Handoff handoff = new Handoff();
    private final System.Logger logger = System.getLogger("io.idgen");
    private final Consumer<Object[]> lines = this::log;
    /** Each line waits for the one before it. Only the reader's thread touches this. */
    private CompletableFuture<?> lastLine = CompletableFuture.completedFuture(null);

    private volatile boolean isClosed;

    Requests(Generator generator, long handle) {
        this.generator = generator;
        this.handle = handle;
        Lifetime.startQueueReader(handle, answers, new WeakReference<>(lines));
    }

    /** Asks the sequence that has this name or, if that is null, this handle. */
    CompletableFuture<Object[]> ask(long sequence, byte[] name, int what, long argument) {
        try {
            long tag = lastTag.incrementAndGet();
            var numbers = new long[QueueReader.NUMBERS];
            Object payload = Native.ask(handle, sequence, name, what, argument, tag, numbers);
            return numbers[QueueReader.TAG] == 0
                    ? answerTo(tag)
                    : CompletableFuture.completedFuture(new Object[] {numbers, payload});
        } finally {
            reachabilityFence(generator);
        }
    }

    private CompletableFuture<Object[]> answerTo(long tag) {
        var answer = answers.computeIfAbsent(tag, key -> new CompletableFuture<>());
        // Through this action the reader holds the generator, which so outlives its last request.
        answer.thenRun(() -> answers.remove(tag));
        if (isClosed) {
            answer.complete(closed());
        }
        return answer;
    }

    /** Parks the caller. As in a native wait, an interrupt is kept for later. */
    static Answer await(CompletableFuture<Object[]> request) {
        return Answer.of(request.join());
    }

    /** The future gets every failure, and is never completed by the reader's thread, where a dependent would run. */
    <T> CompletableFuture<T> future(Supplier<CompletableFuture<Object[]>> ask, Function<Answer, T> value) {
        CompletableFuture<Object[]> request;
        try {
            request = ask.get();
        } catch (IdgenException failure) {
            return CompletableFuture.failedFuture(failure);
        }
        var result = new CompletableFuture<T>();
        Consumer<Object[]> complete = answer -> {
            try {
                result.complete(value.apply(Answer.of(answer)));
            } catch (IdgenException failure) {
                result.completeExceptionally(failure);
            }
        };
        request.thenAcceptAsync(complete, request.isDone() ? Runnable::run : handoff);
        return result;
    }

    private void log(Object[] line) {
        Level level = switch ((int) ((long[]) line[0])[QueueReader.LEVEL]) {
            case 1 -> Level.INFO;
            case 2 -> Level.WARNING;
            default -> Level.ERROR;
        };
        String text = line[1] instanceof byte[] bytes ? Utf8.decode(bytes) : "no memory for a log line";
        // A logger can block, as on a full pipe, and draws must not wait for it.
        lastLine = lastLine.whenCompleteAsync((done, thrown) -> logger.log(level, text), handoff);
    }

    /** Follows the native close, after which the queue brings no more answers. */
    void close() {
        isClosed = true;
        handoff.stopKeepingThreads();
        answers.values().forEach(answer -> answer.complete(closed()));
    }

    private static Object[] closed() {
        var numbers = new long[QueueReader.NUMBERS];
        numbers[QueueReader.STATUS] = Status.CLOSED.ordinal();
        return new Object[] {numbers, "the generator is closed".getBytes(UTF_8)};
    }
}
