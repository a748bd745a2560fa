#nullable enable
using System;
using System.IO;
using System.Runtime.InteropServices;

namespace Volley
{
    /// <summary>A game's rules, which are a C library of its own.</summary>
    /// <example><code>
    /// var rules = Rules.Load("gems");
    /// var view = rules.Function&lt;ViewFunction&gt;("gems_view");
    /// </code></example>
    public sealed unsafe class Rules
    {
        readonly Native.BotFunction? bot;
        readonly Native.BotCommandFunction? botCommand;
        IntPtr module;

        /// <summary>
        /// Loads a game's module as the server does, apart from the engine's libraries and from other
        /// modules. It stays loaded until the process ends.
        /// </summary>
        /// <param name="name">A path; or a name such as "gems", which is looked for beside the program
        /// and where the system keeps libraries.</param>
        public static Rules Load(string name)
        {
            if (name == null) throw new ArgumentNullException(nameof(name));
            using var arguments = new Arguments();
            Native.Error error;
            IntPtr module = Native.volley_module_open(arguments.Text(FindBesideProgram(name) ?? name), &error);
            if (module == IntPtr.Zero) throw Native.Failure(&error);
            return new Rules(Native.volley_module_rules(module)) { module = module };
        }

        static string? FindBesideProgram(string name)
        {
            if (Path.GetFileName(name) != name) return null;
            string file = RuntimeInformation.IsOSPlatform(OSPlatform.Windows) ? $"{name}.dll"
                : RuntimeInformation.IsOSPlatform(OSPlatform.OSX) ? $"lib{name}.dylib" : $"lib{name}.so";
            string path = Path.Combine(AppContext.BaseDirectory, file);
            return File.Exists(path) ? path : null;
        }

        /// <summary>Another function of the module that <see cref="Load"/> loaded.</summary>
        public T Function<T>(string name) where T : Delegate
        {
            if (module == IntPtr.Zero) throw new InvalidOperationException($"{Name} did not come from Rules.Load.");
            using var arguments = new Arguments();
            IntPtr found = Native.volley_module_find(module, arguments.Text(name ?? throw new ArgumentNullException(nameof(name))));
            if (found == IntPtr.Zero) throw new EntryPointNotFoundException($"{Name} exports no {name}.");
            return Marshal.GetDelegateForFunctionPointer<T>(found);
        }

        /// <summary>For rules that are linked into the program, or that it has loaded itself.</summary>
        /// <param name="table">A <c>const volley_rules *</c> that stays valid.</param>
        public Rules(IntPtr table)
        {
            if (table == IntPtr.Zero) throw new ArgumentNullException(nameof(table));
            var fields = (Native.Rules*)table;
            Table = table;
            Name = Marshal.PtrToStringUTF8(fields->Name);
            InputSize = (int)fields->InputSize;
            Seats = fields->Seats > 0 ? (int)fields->Seats : Seat.Count;
            if (fields->Bot != IntPtr.Zero) bot = Marshal.GetDelegateForFunctionPointer<Native.BotFunction>(fields->Bot);
            if (fields->BotCommand != IntPtr.Zero)
                botCommand = Marshal.GetDelegateForFunctionPointer<Native.BotCommandFunction>(fields->BotCommand);
        }

        internal IntPtr Table { get; }
        public string Name { get; }
        public int InputSize { get; }

        /// <summary>The most seats that a match can have.</summary>
        public int Seats { get; }

        public bool HasBot => bot != null;

        /// <summary>Has the rules' bot choose an input. Call it from an <see cref="InputHandler"/>.</summary>
        public void PlayBot(IntPtr game, int seat, uint tick, Span<byte> input, ulong seed = 1)
        {
            if (bot == null) throw new InvalidOperationException($"{Name} has no bot.");
            RequireSeat(game, seat);
            if (input.Length < InputSize) throw new ArgumentException("The input is too short.", nameof(input));
            fixed (byte* bytes = input) bot(game, seat, seed, tick, bytes);
        }

        /// <summary>Has the rules' bot choose a command, to go with <see cref="PlayBot"/>.</summary>
        /// <param name="command">Room for <see cref="Session.CommandMax"/> bytes.</param>
        /// <returns>The command's size; or 0 if the bot sends none on this tick.</returns>
        public int ChooseBotCommand(IntPtr game, int seat, uint tick, Span<byte> command, ulong seed = 1)
        {
            RequireSeat(game, seat);
            if (command.Length < Session.CommandMax) throw new ArgumentException("The room is too small.", nameof(command));
            fixed (byte* bytes = command) return botCommand == null ? 0 : (int)botCommand(game, seat, seed, tick, bytes);
        }

        void RequireSeat(IntPtr game, int seat)
        {
            if (game == IntPtr.Zero) throw new ArgumentNullException(nameof(game));
            if (seat < 0 || seat >= Seats) throw new ArgumentOutOfRangeException(nameof(seat));
        }
    }
}
