// volley-client, as C declares it. Every argument is blittable, so no call allocates.
#nullable enable
#pragma warning disable CS0649 // C fills these in.
using System;
using System.Runtime.InteropServices;

namespace Volley
{
    /// <summary>IL2CPP knows this attribute by its name, and compiles a thunk for the method.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) { }
    }

    static unsafe class Native
    {
        const string Library = "volley-client";
        const CallingConvention C = CallingConvention.Cdecl;
        internal const int TicketSize = 16, InputMax = 32, ErrorSize = 1024;

        internal struct Error
        {
            public fixed byte Message[ErrorSize];
        }

        /// <summary>The table, as far as the last field that this binding reads.</summary>
        internal struct Rules
        {
            public uint Abi;
            public IntPtr Name;
            public uint Version;
            public nuint InputSize;
            public fixed byte PressMask[InputMax];
            public IntPtr Packs, Load, Unload, Create, Destroy, Step, Save, Restore, Describe;
            public IntPtr Result, Reload, Position, Bot, Trace, Explain, AddBuiltins, Configure, Join;
            public IntPtr Stats, Gather, Check, SampleSettings, SamplePlayerData, Build, Compiler;
            public uint Seats;
            public IntPtr Command, BotCommand;
        }

        internal struct Player
        {
            public IntPtr Name, Data;
        }

        internal struct Options
        {
            public nuint Size;
            public int Seat;
            public uint WindowTicks;
            public int InputDelayTicks;
            public uint HistoryTicks, GiveUpMs;
            public IntPtr Match, Player, Token;
            public fixed byte Ticket[TicketSize];
            public IntPtr User, Input, Event, Stepped, Confirmed;
            public IntPtr Pack, Settings, PlayerData;
            public ulong Seed;
            public byte HasSeed;
            public IntPtr OtherInput;
            public IntPtr Print;
            public int Intent;
            public uint Seats, MinPlayers;
            public IntPtr Guests;
            public nuint GuestCount;
            public IntPtr Save;
            public nuint SaveSize;
            public IntPtr PackFolder, CacheFolder;
            public byte HasFiles;
            public IntPtr Downloaded;
        }

        [UnmanagedFunctionPointer(C)]
        internal delegate void InputCallback(IntPtr user, IntPtr game, uint tick, byte* input);
        [UnmanagedFunctionPointer(C)]
        internal delegate void OtherInputCallback(IntPtr user, IntPtr game, int seat, uint tick, byte* input);
        [UnmanagedFunctionPointer(C)]
        internal delegate void EventCallback(IntPtr user, GameEvent* happened, uint tick, Certainty certainty);
        [UnmanagedFunctionPointer(C)]
        internal delegate void SteppedCallback(IntPtr user, IntPtr game, uint tick, uint ticksLeft);
        [UnmanagedFunctionPointer(C)]
        internal delegate void ConfirmedCallback(IntPtr user, uint tick, ulong hash);
        [UnmanagedFunctionPointer(C)]
        internal delegate void PrintCallback(IntPtr user, IntPtr line);
        [UnmanagedFunctionPointer(C)]
        internal delegate void ReplayEventCallback(IntPtr user, GameEvent* happened);
        [UnmanagedFunctionPointer(C)]
        internal delegate void BotFunction(IntPtr game, int seat, ulong seed, uint tick, byte* input);
        [UnmanagedFunctionPointer(C)]
        internal delegate nuint BotCommandFunction(IntPtr game, int seat, ulong seed, uint tick, byte* bytes);

        // A C bool is returned as a byte, and is 0 for false.

        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_module_open(IntPtr name, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_module_rules(IntPtr module);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_module_find(IntPtr module, IntPtr name);

        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_client_open(IntPtr rules, IntPtr address, Options* options, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_client_open_offline(IntPtr rules, Options* options, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void volley_client_close(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void volley_client_update(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void volley_client_wait(IntPtr client, uint timeoutMs);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_client_session(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern float volley_client_fraction(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte* volley_client_ticket(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void volley_client_traffic(IntPtr client, ulong* up, ulong* down);
        [DllImport(Library, CallingConvention = C)]
        internal static extern ulong volley_client_stray_datagrams(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte volley_client_log_hashes(IntPtr client, IntPtr path, Error* error);

        [DllImport(Library, CallingConvention = C)]
        internal static extern void volley_session_defaults(Options* options, nuint size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void volley_session_pause(IntPtr session, byte paused);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte volley_session_command(IntPtr session, int seat, byte* bytes, nuint size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte* volley_session_save(IntPtr session, nuint* size, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status* volley_session_status(IntPtr session);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_session_game(IntPtr session);

        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_replay_open(IntPtr rules, byte* bytes, nuint size, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void volley_replay_close(IntPtr replay);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte volley_replay_step(IntPtr replay, IntPtr callback, IntPtr user, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte volley_replay_seek(IntPtr replay, uint tick, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte* volley_replay_save(IntPtr replay, nuint* size, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern ReplayStatus* volley_replay_get_status(IntPtr replay);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr volley_replay_game(IntPtr replay);

        [DllImport(Library, CallingConvention = C)]
        internal static extern nuint volley_script_call(IntPtr rules, IntPtr game, IntPtr function, IntPtr arguments, byte* json, nuint capacity, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern uint volley_sandbox_address(IntPtr rules, IntPtr game);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte volley_sandbox_call(IntPtr rules, IntPtr game, byte* name, Value* arguments, nuint count, Value* result, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte volley_sandbox_read(IntPtr rules, IntPtr game, uint address, void* bytes, nuint size, Error* error);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte volley_sandbox_write(IntPtr rules, IntPtr game, uint address, void* bytes, nuint size, Error* error);

        internal static VolleyException Failure(Error* error) =>
            new VolleyException(Marshal.PtrToStringUTF8((IntPtr)error->Message));
    }
}
