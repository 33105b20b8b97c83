# The iterators that users hold.

cdef class SyncPump(Pump):
    def __iter__(self):
        return self

    def __next__(self):
        while True:
            item = self.read_round()
            if item is not None:
                return item
            if not self.next_round() and not self.close_reply():
                break
        ending = self.conclude()
        if ending is None:
            raise StopIteration
        return ending

    @cython.final
    cdef inline object read_round(self):
        """Returns the next item, or None at the end of the round."""
        cdef PyObject* chunk
        cdef bint has_raised = True
        self.scanner.enter()
        try:
            while self.needs_chunk():
                chunk = PyIter_Next(self.chunks)  # a `try` around next() would cost a tenth of the time
                if chunk == NULL:
                    self.stop_at_pending()
                else:
                    owned = <object>chunk
                    Py_XDECREF(chunk)
                    self.take(owned)
            has_raised = False
            return self.next_item() if self.has_item() else None
        finally:
            self.scanner.busy = False
            if has_raised and self.stage == DRAINING:
                self.close_source()

    cdef int change_stage(self) except -1:
        if self.stage == UNSTARTED:
            self.chunks = iter(self.chunks)  # PyIter_Next does not check that it is given an iterator
        return Pump.change_stage(self)

    cdef int stop_at_pending(self) except -1:
        try:
            raise_pending()
        except BaseException as error:
            return self.stop_reading(error)
        return self.stop_reading(None)

    cdef int next_round(self) except -1:
        if self.may_ask():
            try:
                self.close_chunks()
                if self.took_round(next(self.rounds, None), None):
                    return True
            except Exception as error:
                self.took_round(None, error)
        self.close_source()
        return False

    cdef int close_chunks(self) except -1:
        opened = self.release_chunks()
        if opened is not None:
            opened.close()
        return 0

    cdef int close_source(self) except -1:
        rounds = self.release_rounds()
        try:
            return self.close_chunks()
        finally:
            if rounds is not None:
                rounds.close()

    def close(self):
        """Stops early. The round is ended, so that the parser can resume it. Closing your source is up to you."""
        self.abandon()
        self.close_source()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.close()


cdef class AsyncPump(Pump):
    def __aiter__(self):
        return self

    async def __anext__(self):
        while True:
            self.scanner.enter()
            try:
                while self.needs_chunk():
                    try:
                        chunk = await next_awaitable(self.chunks)
                    except StopAsyncIteration:
                        self.stop_reading(None)
                    except BaseException as error:
                        await self._stop_at(error)
                    else:
                        self.take(chunk)
                if self.has_item():
                    return self.next_item()
            finally:
                self.scanner.busy = False
            if not await self._next_round() and not self.close_reply():
                break
        ending = self.conclude()
        if ending is None:
            raise StopAsyncIteration
        return ending

    async def _stop_at(self, error):
        try:
            self.stop_reading(error)
        except GeneratorExit:  # nothing may be awaited now
            raise
        except BaseException:
            await self._close_source()
            raise

    async def _next_round(self):
        if self.may_ask():
            try:
                await self._close_chunks()
                if self.took_round(await next_awaitable(self.rounds, None), None):
                    return True
            except Exception as error:
                self.took_round(None, error)
            except GeneratorExit:
                raise
            except BaseException:
                await self._close_source()
                raise
        await self._close_source()
        return False

    async def _close_chunks(self):
        opened = self.release_chunks()
        if opened is not None:
            await opened.aclose()

    async def _close_source(self):
        rounds = self.release_rounds()
        try:
            await self._close_chunks()
        finally:
            if rounds is not None:
                await rounds.aclose()

    async def aclose(self):
        """Stops early. The round is ended, so that the parser can resume it. Closing your source is up to you."""
        self.abandon()
        await self._close_source()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exc_info):
        await self.aclose()


@cython.final
cdef class Stream(SyncPump):
    """An iterator over one reply, with `reply`, `close()` and `with`."""

    @property
    def reply(self):
        """The `Reply`, which may be ahead of the iteration by one chunk."""
        return self.scanner.reply


@cython.final
cdef class AsyncStream(AsyncPump):
    """An async iterator over one reply, with `reply`, `aclose()` and `async with`."""

    @property
    def reply(self):
        """The `Reply`, which may be ahead of the iteration by one chunk."""
        return self.scanner.reply


@cython.final
cdef class EventStream(SyncPump):
    """An iterator over raw events, with `close()` and `with`."""


@cython.final
cdef class AsyncEventStream(AsyncPump):
    """An async iterator over raw events, with `aclose()` and `async with`."""
