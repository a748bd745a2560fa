#nullable enable
using System;
using System.Text;

namespace Volley
{
    /// <summary>An argument or a result of a sandboxed game's function: a number or an address.</summary>
    public readonly struct Value
    {
        /// <summary>A result has both. One of 32 bits is taken to be signed.</summary>
        public readonly long Integer;
        public readonly double Real;

        Value(long integer, double real) => (Integer, Real) = (integer, real);

        public uint Address => unchecked((uint)Integer);

        public static implicit operator Value(long integer) => new Value(integer, 0);
        public static implicit operator Value(double real) => new Value(0, real);
    }

    /// <summary>
    /// Looks into a game whose rules <c>volley build</c> made. Nothing here can cause a desync: what a
    /// call or a write changes is undone when the session or the replay next runs.
    /// </summary>
    /// <remarks>
    /// Make one whenever you draw, since it is valid only as long as its game. It allocates nothing.
    /// The game's pointers are 32-bit addresses in its own memory.
    /// </remarks>
    /// <example><code>
    /// var sandbox = new Sandbox(rules, session.Game);
    /// int count = (int)sandbox.Call("count_ships", sandbox.Address).Integer;
    /// sandbox.Read(sandbox.Call("list_ships", sandbox.Address).Address, ships.AsSpan(0, count));
    /// </code></example>
    public readonly unsafe ref struct Sandbox
    {
        const int NameMax = 256;

        readonly IntPtr rules, game;

        public Sandbox(Rules rules, IntPtr game)
        {
            if (game == IntPtr.Zero) throw new ArgumentNullException(nameof(game));
            this.rules = rules.Table;
            this.game = game;
        }

        /// <summary>What the rules' <c>create</c> returned, for functions that take the game.</summary>
        public uint Address => Native.volley_sandbox_address(rules, game);

        /// <summary>Calls a function that the game marks VOLLEY_EXPORT.</summary>
        /// <exception cref="VolleyException">There is none, it takes other arguments, or it traps.</exception>
        public Value Call(string name, ReadOnlySpan<Value> arguments = default)
        {
            if (name.IndexOf('\0') >= 0) throw new ArgumentException("A name may not hold a NUL.");
            byte* text = stackalloc byte[NameMax + 1];
            text[Encoding.UTF8.GetBytes(name, new Span<byte>(text, NameMax))] = 0;
            Value result;
            Native.Error error;
            fixed (Value* values = arguments)
                if (Native.volley_sandbox_call(rules, game, text, values, (nuint)arguments.Length, &result, &error) == 0)
                    throw Native.Failure(&error);
            return result;
        }

        public Value Call(string name, Value first) => Call(name, stackalloc[] { first });
        public Value Call(string name, Value first, Value second) => Call(name, stackalloc[] { first, second });
        public Value Call(string name, Value first, Value second, Value third) =>
            Call(name, stackalloc[] { first, second, third });

        /// <summary>Fills <paramref name="items"/> from the game's memory.</summary>
        /// <exception cref="VolleyException">They do not all lie in it.</exception>
        public void Read<T>(uint address, Span<T> items) where T : unmanaged
        {
            Native.Error error;
            fixed (T* bytes = items)
                if (Native.volley_sandbox_read(rules, game, address, bytes, SizeOf<T>(items.Length), &error) == 0)
                    throw Native.Failure(&error);
        }

        /// <summary>Copies <paramref name="items"/> into the game's memory, for a call to read.</summary>
        /// <exception cref="VolleyException">They do not all lie in it.</exception>
        public void Write<T>(uint address, ReadOnlySpan<T> items) where T : unmanaged
        {
            Native.Error error;
            fixed (T* bytes = items)
                if (Native.volley_sandbox_write(rules, game, address, bytes, SizeOf<T>(items.Length), &error) == 0)
                    throw Native.Failure(&error);
        }

        static nuint SizeOf<T>(int count) where T : unmanaged => (nuint)count * (nuint)sizeof(T);
    }
}
